"""Running the commands as a user does, with stores of the test's own."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KEY = "made-up-key-4f9a1c"
TINY = ("model=tiny", "scale=smoke")
# OpsGuard at the least cost. A random model writes no valid attack, however long it may write.
QUICK = (
    *TINY,
    "env.max_tokens=6",
    "phases.warm_defender.steps=2",
    "phases.warm_adversary.steps=2",
    "+judge.episodes=60",
    "+phases.canary.threshold=0.5",
)


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_", "MLFLOW_"))}
    paths = os.pathsep.join([str(ROOT), str(ROOT / "tests/startup")])
    return {**inherited, "PYTHONPATH": paths, "OMP_NUM_THREADS": "1", **variables}


def command(name, *words, cwd, **variables):
    return subprocess.run(
        [sys.executable, "-m", f"flows.{name}", *words],
        cwd=cwd,
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=600,
    )


def call(module, *words):
    """A command in this process. Returns its exit status."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["coevo", *map(str, words)])
        patch.setattr(sys, "unraisablehook", sys.unraisablehook)
        module.main()
    return ended.value.code


def history(run_dir):
    return json.loads((run_dir / "coevolution_history.json").read_text())


def prefect_records(store, query):
    with closing(sqlite3.connect(store / "prefect" / "prefect.db")) as database:
        return database.execute(query).fetchall()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def dead_server():
    """Bound and not listening: the port is the test's own, and refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}"
