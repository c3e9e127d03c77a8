"""A worker, as torchrun starts it: join the others under accelerate, and run the flow's jobs."""

import faulthandler
import gc
import os
import signal
import sys
import threading
import time
import traceback
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

from coevo.config.plan import build_game
from coevo.core import PassingFault, ProcessGroup, UserError
from coevo.launch.local import local_runner
from coevo.launch.store import Fault, Feeds, Loaded, Progress, connect

# torchrun notices a dead worker, so this bounds only the wait for a slow one.
COLLECTIVE_TIMEOUT = timedelta(hours=2)
# One worker's death breaks the others' connections. They wait this long, so that the real cause is
# reported first.
CAUSE_SECONDS = 3


def main(address: str, generation: str) -> None:
    threading.Thread(target=_exit_with_parent, args=[os.dup(0)], daemon=True).start()
    # Nothing that a game starts or asks should wait on that pipe.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    feeds = Feeds(connect(address), int(generation))
    try:
        _work(feeds)
    except UserError as error:
        feeds.faults.put(Fault(str(error), isinstance(error, PassingFault)))
    except BaseException:
        time.sleep(CAUSE_SECONDS)
        cause = f"worker {os.environ['RANK']} failed:\n{traceback.format_exc().rstrip()}"
        feeds.faults.put(Fault(cause))
        raise


def _work(feeds: Feeds) -> None:
    briefing, notices = feeds.briefing.take(), list[str]()
    settings, process_group = briefing.settings, _join(feeds, briefing.zero)
    game = build_game(settings.env, settings.model)
    runner = local_runner(settings, game, briefing.run_dir, notices.append, process_group)
    # Each trainer collects garbage twice, and would walk all that the libraries have imported.
    gc.freeze()
    if briefing.prepare:
        runner.prepare()

    def tell(progress: Progress | None) -> None:
        if process_group.rank == 0:
            feeds.progress.put(progress)

    process_group.exchange(None)
    if process_group.rank == 0:
        feeds.loaded.put(Loaded(runner.revision, runner.device, tuple(notices)))
    while assignment := feeds.jobs.take():
        runner.execute(assignment.job, assignment.done, lambda *step: tell(Progress(*step)))
        process_group.exchange(None)
        tell(None)


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    # torchrun gives it a process group, so whatever it has started goes too.
    os.killpg(0, signal.SIGKILL)


def _join(feeds: Feeds, zero: int) -> ProcessGroup:
    from accelerate import PartialState

    os.environ["ACCELERATE_USE_DEEPSPEED"] = str(bool(zero)).lower()
    if gpu := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    elif zero:
        from deepspeed.ops import __compatible_ops__

        # It would need a compiler and a minute, to speed up sums that are small here.
        __compatible_ops__["deepspeed_shm_comm"] = False
    backend = "nccl" if gpu else "gloo"
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    distributed.init_process_group(backend, None, COLLECTIVE_TIMEOUT, size, rank, feeds.store)
    PartialState(cpu=not (gpu or zero), backend=backend)

    def exchange(value: Any) -> list[Any]:
        values = [None] * size
        distributed.all_gather_object(values, value)
        return values

    return ProcessGroup(rank, size, zero, exchange)


if __name__ == "__main__":
    main(*sys.argv[1:])
