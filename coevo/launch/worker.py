"""A worker's life: join the others under accelerate, carry out one order, and end."""

import faulthandler
import os
import signal
import socket
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from datetime import timedelta
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from coevo.core import UserError, World
from coevo.launch.links import Done, Failed, Link, Loaded, Order, Progress
from coevo.launch.local import local_runner
from coevo.launch.settings import LaunchSettings
from coevo.phases.plan import build_game
from coevo.phases.settings import RunSettings

# A dead worker is noticed by its link, so this bounds only the wait for a slow one.
PATIENCE = timedelta(hours=2)


@dataclass(frozen=True)
class Post:
    """A worker's place. `meeting` is torch's address for the group, and `log` takes its output."""

    settings: RunSettings
    launch: LaunchSettings
    local_rank: int
    meeting: str
    log: Path | None
    environment: dict[str, str]

    @property
    def rank(self) -> int:
        return self.launch.machine_rank * self.launch.local_processes + self.local_rank


def work(post: Post, order: Order, connection: Connection) -> None:
    flow = Link("the flow", connection)
    try:
        _settle(post)
        _carry_out(post, order, flow)
    except UserError as error:
        flow.send(Failed(str(error)))
    except Exception:
        # One worker's end breaks the others' connections. The pause lets the cause arrive first.
        time.sleep(1)
        flow.send(Failed(f"worker {post.rank} failed:\n{traceback.format_exc().rstrip()}"))
        raise
    else:
        flow.send(Done())


def _carry_out(post: Post, order: Order, flow: Link) -> None:
    settings, notices = post.settings, list[str]()
    world = _join(post)
    game = build_game(settings.env, settings.model)
    runner = local_runner(settings, game, order.run_dir, notices.append, world)
    if not order.job:
        runner.load_embedders()
    if world.rank == 0:
        flow.send(Loaded(runner.revision, runner.device, world.size, tuple(notices)))
    if order.job and world.rank == 0:
        runner.execute(order.job, order.done, lambda *progress: flow.send(Progress(*progress)))
    elif order.job:
        runner.execute(order.job, order.done)
    world.exchange(None)


def _settle(post: Post) -> None:
    # A process group of its own, so that whatever it starts is killed with it.
    os.setpgrp()
    threading.Thread(target=_end_with_the_flow, daemon=True).start()
    if post.log:
        with post.log.open("a") as log:
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)
    faulthandler.enable(2)
    launch = post.launch
    os.environ.clear()
    os.environ.update(
        post.environment,
        RANK=str(post.rank),
        WORLD_SIZE=str(launch.processes),
        LOCAL_RANK=str(post.local_rank),
        LOCAL_WORLD_SIZE=str(launch.local_processes),
        MASTER_ADDR=launch.main_process_ip,
        MASTER_PORT=str(launch.main_process_port),
        ACCELERATE_USE_DEEPSPEED=str(bool(launch.zero)).lower(),
        # DeepSpeed looks for ninja there, and the environment need not be activated.
        PATH=os.pathsep.join(
            [str(Path(sys.executable).parent), *os.get_exec_path(post.environment)]
        ),
    )
    if launch.num_machines == 1 or launch.main_process_ip in ("127.0.0.1", "localhost"):
        loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
        os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)


def _end_with_the_flow() -> None:
    flow = parent_process()
    assert flow
    flow.join()
    os.killpg(0, signal.SIGKILL)


def _join(post: Post) -> World:
    import torch
    from accelerate import PartialState
    from torch import distributed

    launch, gpu = post.launch, torch.cuda.is_available()
    if gpu:
        torch.cuda.set_device(post.local_rank)
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // launch.local_processes))
        os.environ["OMP_NUM_THREADS"] = str(torch.get_num_threads())
    if launch.zero and not gpu:
        from deepspeed.ops import __compatible_ops__

        # It would need a compiler and a minute, to speed up sums that are small here.
        __compatible_ops__["deepspeed_shm_comm"] = False
    backend = "nccl" if gpu else "gloo"
    distributed.init_process_group(backend, post.meeting, PATIENCE, launch.processes, post.rank)
    state = PartialState(cpu=not (gpu or launch.zero), backend=backend)

    def exchange(value: Any) -> list[Any]:
        values = [None] * state.num_processes
        distributed.all_gather_object(values, value)
        return values

    return World(state.process_index, state.num_processes, launch.zero, exchange)
