"""Stop a run at random moments, and compare it with one that was left alone. It needs Linux.

python -m benchmarks.kills [--stops 20] [--seed 0] [KEY=VALUE ...]
"""

import argparse
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from mlflow import MlflowClient

from benchmarks.command import RUN_DIR, TINY, start
from coevo.runs.commits import RESULT
from coevo.runs.publish import HISTORY
from flows.cli import exits

# The lines with which a stage begins: loading, starting the trackers, each phase, and ending.
_STAGE = re.compile(r"run_dir=|Model loaded|  round \d+ \w+(?= \.\.\.)|Evaluation")


@dataclass(frozen=True)
class Fault:
    name: str
    cause: Callable[[int], object]
    status: int


FAULTS = (
    Fault("kill -9", lambda pid: os.kill(pid, signal.SIGKILL), 128 + signal.SIGKILL),
    Fault("SIGTERM", lambda pid: os.kill(pid, signal.SIGTERM), exits.TERMINATED),
    Fault("Ctrl-C", lambda pid: os.killpg(pid, signal.SIGINT), exits.INTERRUPTED),
    # From here on, the process can write to no file.
    Fault(
        "full disk",
        lambda pid: psutil.Process(pid).rlimit(psutil.RLIMIT_FSIZE, (0, 0)),
        exits.MISTAKE,
    ),
)


@dataclass(frozen=True)
class Uninterrupted:
    """A run that was left alone: what it said, and the seconds of each stage, in order."""

    home: Path
    stdout: str
    stderr: str
    stages: dict[str, float]


def run_whole(words: Sequence[str], home: Path) -> Uninterrupted:
    lines, began = list[str](), dict[str, float]()
    with start(words, home) as process:
        for line in process.stdout or ():
            lines.append(line)
            if stage := _STAGE.match(line):
                began.setdefault(stage[0], time.monotonic())
        errors = process.communicate()[1]
    if process.returncode:
        raise RuntimeError(f"The run failed:\n{errors}")
    seconds = (end - begin for begin, end in pairwise([*began.values(), time.monotonic()]))
    return Uninterrupted(home, "".join(lines), errors, dict(zip(began, seconds, strict=True)))


def run_with_stops(
    words: Sequence[str], home: Path, whole: Uninterrupted, stops: int, seed: int
) -> Iterator[str]:
    """Yields what went wrong. A moment is a random stage, and a random time within it."""
    random, stages = Random(seed), list(whole.stages)
    moments = sorted((random.randrange(len(stages)), random.random()) for _ in range(stops))
    finished: dict[Path, int] = {}
    missed = 0
    for (stage, share), fault in zip(moments, cycle(FAULTS)):
        delay = share * whole.stages[stages[stage]]
        status, said = _stop(words, home, stages[stage:], delay, fault)
        where = f"{fault.name}, {delay:.2f} s after '{stages[stage].strip()}'"
        print(f"{where}: exit status {status}", flush=True)
        if status not in (fault.status, exits.DONE) or "Traceback" in said:
            yield f"{where}, gave status {status} and said:\n{said}"
        missed += status == exits.DONE
        finished = _commit_times(home) | finished
    if missed > stops / 2:
        yield f"{missed} of {stops} faults did not stop the run"
    run_whole(words, home)
    for path, _ in finished.items() - _commit_times(home).items():
        yield f"{path.parent} ran again"
    for read in (_results, _mlflow_records):
        found, expected = read(home), read(whole.home)
        for name in sorted(found | expected):
            if found.get(name) != expected.get(name):
                yield f"{name} differs from the uninterrupted run's"


def _stop(
    words: Sequence[str], home: Path, stages: Sequence[str], delay: float, fault: Fault
) -> tuple[int, str]:
    """After the first of `stages` that the run reaches, as it skips those that are finished."""
    with start(words, home) as process:
        for line in process.stdout or ():
            if (stage := _STAGE.match(line)) and stage[0] in stages:
                time.sleep(delay)
                fault.cause(process.pid)
                break
        said = process.communicate()[1]
    # As a shell gives it. A signal that comes while Python shuts down finds no handler.
    return (128 - code if (code := process.returncode) < 0 else code), said


def _commit_times(home: Path) -> dict[Path, int]:
    return {p: p.stat().st_mtime_ns for p in home.glob(f"{RUN_DIR}/rounds/*/[!.]*/{RESULT}")}


def _results(home: Path) -> dict[str, Any]:
    paths = [home / RUN_DIR / HISTORY, *home.glob(f"{RUN_DIR}/**/adapter_*")]
    return {str(path.relative_to(home)): path.read_bytes() for path in paths}


def _mlflow_records(home: Path) -> dict[str, Any]:
    """Each run's status, and the steps at which it has each metric."""
    client = MlflowClient(f"sqlite:///{home}/.coevo/mlflow.db")
    records: dict[str, Any] = {}
    for run in client.search_runs([e.experiment_id for e in client.search_experiments()]):
        name = f"MLflow's {run.info.run_name}"
        records.setdefault(name, []).append(run.info.status)
        for metric in run.data.metrics:
            points = client.get_metric_history(run.info.run_id, metric)
            records[f"{name}: {metric}"] = sorted(point.step for point in points)
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("words", nargs="*", help="further settings of the run")
    options = parser.parse_args()
    words = (*TINY, *options.words)
    with TemporaryDirectory() as scratch:
        whole = run_whole(words, Path(scratch, "whole"))
        home = Path(scratch, "stopped")
        problems = list(run_with_stops(words, home, whole, options.stops, options.seed))
    if problems:
        sys.exit("\n".join(problems))
    print("The adapters, the history and MLflow's steps equal the uninterrupted run's.")


if __name__ == "__main__":
    main()
