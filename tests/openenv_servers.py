"""Servers on loopback, and a small environment that knows nothing of coevo."""

import random
import socket
import threading
import time
from contextlib import contextmanager
from enum import StrEnum

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app


class Pedal(StrEnum):
    STOP = "stop"
    GO = "go"
    WAIT = "wait"


class Drive(Action):
    pedal: Pedal


class Light(Observation):
    colour: str
    crossed: int


RIGHT = {"red": Pedal.STOP, "green": Pedal.GO, "amber": Pedal.WAIT}


class Crossings(Environment):
    """Two traffic lights. A wrong pedal gets a null reward."""

    def __init__(self):
        super().__init__()
        self.random, self.colour, self.crossed = random.Random(), None, 0

    def reset(self, seed=None, episode_id=None):
        self.random, self.crossed = random.Random(seed), 0
        return self.next_light()

    def step(self, action):
        self.crossed += 1
        return self.next_light(reward=1.0 if action.pedal == RIGHT[self.colour] else None)

    def next_light(self, reward=None):
        self.colour = self.random.choice(list(RIGHT))
        done = self.crossed == 2
        return Light(colour=self.colour, crossed=self.crossed, reward=reward, done=done)

    @property
    def state(self):
        return State(step_count=self.crossed)


def foreign_app(environment=Crossings, action=Drive):
    return create_fastapi_app(environment, action, Light)


@contextmanager
def serving(app, port=0):
    """Yields the server's address."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
