"""This machine's workers, under torchrun. `accelerate launch` would start only one on a CPU."""

import os
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import torch

from coevo.launch.settings import LaunchSettings
from coevo.launch.store import Fault, Feeds

# torchrun says which worker died only in its log.
_DEATH = re.compile(r"failed \(exitcode: (-?\d+)\) local_rank: (\d+)")


@contextmanager
def torchrun(launch: LaunchSettings, address: str, generation: int, feeds: Feeds) -> Iterator[None]:
    """No worker outlives the block, or this process. One that dies is reported in `feeds`."""
    command = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        *_rendezvous(launch, address, generation),
    ]
    command += [f"--nnodes={launch.num_machines}", f"--nproc-per-node={launch.local_processes}"]
    with subprocess.Popen(
        [*command, "--module", "coevo.launch.worker", address, str(generation)],
        env=_environment(launch),
        # Workers inherit this pipe, and exit when it closes.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        output, stopping = process.stdout, Event()

        def watch() -> None:
            line = ""
            for line in output:
                if death := _DEATH.search(line):
                    first = launch.machine_rank * launch.local_processes
                    report(_death(first + int(death[2]), int(death[1])))
                if not stopping.is_set():
                    with suppress(OSError):
                        sys.stderr.write(line)
            report(Fault(f"torchrun ended on machine {launch.machine_rank}: {line.strip()}"))

        def report(fault: Fault) -> None:
            if not stopping.is_set():
                with suppress(RuntimeError):
                    feeds.faults.put(fault)

        watcher = Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stopping.set()
            process.stdin.close()
            process.terminate()
            watcher.join()


def _rendezvous(launch: LaunchSettings, address: str, generation: int) -> list[str]:
    if launch.num_machines > 1:
        endpoint = f"{launch.main_process_ip}:{launch.main_process_port}"
        return [f"--node-rank={launch.machine_rank}", f"--rdzv-endpoint={endpoint}"]
    # A file needs no port, so runs on one machine cannot collide.
    by_file = ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"]
    return [*by_file, f"--rdzv-endpoint={address}-{generation}"]


def _environment(launch: LaunchSettings) -> dict[str, str]:
    defaults = {"OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // launch.local_processes))}
    if launch.num_machines == 1 or launch.main_process_ip in ("127.0.0.1", "localhost"):
        loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
        defaults["GLOO_SOCKET_IFNAME"] = loopback
    return {
        **defaults,
        **os.environ,
        # A user's game or phase may lie beside its config.
        "PYTHONPATH": os.pathsep.join(sys.path),
        # DeepSpeed looks for ninja there, and the environment need not be activated.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        # Workers meet in the flow's store. torchrun would open another, on every interface.
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }


def _death(rank: int, status: int) -> Fault:
    if status == -signal.SIGKILL:
        advice = (
            "as happens when memory runs out; if so, set ++model.train_tokens or use fewer workers"
        )
        return Fault(f"worker {rank} was killed by SIGKILL, {advice}", transient=True)
    if status < 0:
        return Fault(f"worker {rank} died of signal {-status} ({signal.strsignal(-status)})", True)
    return Fault(f"worker {rank} ended early, with status {status}")
