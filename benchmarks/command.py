"""`flows.coevolve` on the tiny model, in a process of its own, so that it can be watched."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

RUN_DIR = "run"
# A random model agrees with no judge, so the canary is lenient.
TINY = ("model=tiny", "scale=smoke", "+phases.canary.threshold=1")


def start(words: Sequence[str], home: Path) -> "subprocess.Popen[str]":
    """The run and its trackers' stores go into `home`."""
    home.mkdir(exist_ok=True)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_", "MLFLOW_"))}
    return subprocess.Popen(
        [sys.executable, "-m", "flows.coevolve", *words, f"run_dir={RUN_DIR}"],
        cwd=home,
        env={**inherited, "PYTHONPATH": str(Path(__file__).parents[1]), "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
