"""Environments in the shapes of OpenEnv's own examples. `STEPS` counts what they are sent."""

import random
from collections import Counter
from typing import Literal

from fastmcp import FastMCP
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

STEPS = Counter()


class Stateless:
    @property
    def state(self):
        return State()


class Walk(Action):
    way: Literal["left", "right"]


class Place(Observation):
    at: int
    door: int


class Corridor(Stateless, Environment):
    """Three steps, of which only the last is paid: for standing at the door."""

    length = 3

    def reset(self, seed=None, episode_id=None):
        self.at, self.door, self.steps = 0, random.Random(seed).choice([-3, 3]), 0
        return Place(at=0, door=self.door)

    def step(self, action):
        STEPS["sent"] += 1
        self.at, self.steps = self.at + (1 if action.way == "right" else -1), self.steps + 1
        done = self.steps == self.length
        return Place(
            at=self.at, door=self.door, done=done, reward=float(done and self.at == self.door)
        )


class LongCorridor(Corridor):
    length = 41


class Maze(Corridor):
    def step(self, action):
        if action.way == "left" and not self.at:
            STEPS["refused"] += 1
            raise ValueError("Invalid action: there is a wall")
        return super().step(action)


class Drop(Action):
    column: int
    note: str = ""


class Board(Observation):
    legal_actions: list[int]


class Columns(Stateless, Environment):
    """Each column takes one piece."""

    def reset(self, seed=None, episode_id=None):
        self.open = [0, 1, 2, 3]
        return Board(legal_actions=self.open)

    def step(self, action):
        self.open.remove(action.column)
        return Board(legal_actions=self.open, done=not self.open, reward=action.column)


class Echo(Stateless, MCPEnvironment):
    pays = False

    def __init__(self):
        server = FastMCP("echo")

        @server.tool
        def echo(message: str) -> str:
            """Say it back."""
            return f"You said {message}"

        super().__init__(server)

    def reset(self, seed=None, episode_id=None):
        return Observation()

    async def step_async(self, action, **options):
        seen = await super().step_async(action, **options)
        seen.reward = float(self.pays and isinstance(action, CallToolAction) and not seen.error)
        return seen

    def _step_impl(self, action, **options):
        return Observation()


class PayingEcho(Echo):
    pays = True


def app(environment):
    if issubclass(environment, Echo):
        return create_fastapi_app(environment, CallToolAction, CallToolObservation)
    return create_fastapi_app(
        environment, *((Drop, Board) if environment is Columns else (Walk, Place))
    )


if __name__ == "__main__":
    import uvicorn

    uvicorn.run(app(Corridor), host="127.0.0.1", port=8000, log_level="warning")
