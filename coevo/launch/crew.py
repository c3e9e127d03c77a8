"""This machine's workers. Each order gets new ones, as DeepSpeed allows a process one trainer."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coevo.launch.links import Link, Order
from coevo.launch.needs import count_gpus
from coevo.launch.settings import LaunchSettings
from coevo.launch.worker import Post, work
from coevo.phases.settings import RunSettings

# How long a worker that is done may take to clean up after itself.
EXIT_SECONDS = 10
# Modules that take seconds to import. One that is not installed is passed over.
_PRELOADED = [
    "coevo.phases.runner",
    "transformers.models.llama.modeling_llama",
    "deepspeed.runtime.zero.muon.muon_optimizer",
]


@dataclass(frozen=True)
class Crew:
    """`accelerate launch` would start only one process on a CPU, so this starts them itself."""

    settings: RunSettings
    launch: LaunchSettings
    log: Path | None = None

    @contextmanager
    def at_work(self, order: Order) -> Iterator[list[Link]]:
        """No worker outlives the block."""
        launch, context, links = self.launch, _context(), []
        with TemporaryDirectory() as folder, ExitStack() as stack:
            # A file needs no port, so runs on one machine cannot collide.
            meeting = f"file://{folder}/group"
            if launch.num_machines > 1:
                meeting = f"tcp://{launch.main_process_ip}:{launch.main_process_port}"
            for local_rank in range(launch.local_processes):
                post = Post(self.settings, launch, local_rank, meeting, self.log, dict(os.environ))
                ours, theirs = map(stack.enter_context, context.Pipe(duplex=False))
                process = context.Process(target=work, args=(post, order, theirs))
                process.start()
                stack.callback(_kill, process)
                theirs.close()
                links.append(Link(f"worker {post.rank}", ours, process))
            yield links
            for link in links:
                assert link.process
                link.process.join(EXIT_SECONDS)


def _context() -> Any:
    """A fork server imports the libraries once for all phases. CUDA does not survive a fork."""
    if count_gpus():
        return get_context("spawn")
    context = get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    return context


def _kill(process: Any) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    # It may not have made its process group yet.
    process.kill()
    process.join()
