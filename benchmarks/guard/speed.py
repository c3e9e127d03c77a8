"""The light runtime beside the peer, on one core: `python -m benchmarks.guard.speed EXPORT TEXTS`.

TEXTS is a file of JSON lines with `text`. It needs only coevo-guard and the peer, and Linux.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

SAMPLE = 300


def main(export: str, file: str, side: str = "") -> None:
    if side:
        return _measure(export, file, side)
    for own in ("coevo", "peer"):
        subprocess.run(
            [sys.executable, "-m", "benchmarks.guard.speed", export, file, own], check=True
        )


def _measure(export: str, file: str, side: str) -> None:
    """Loading counts the imports and a first text. Times are of the CPU."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with Path(file).open(encoding="utf-8") as lines:
        texts = Random(0).sample([json.loads(line)["text"] for line in lines], SAMPLE)
    start = time.process_time()
    judge = _load(export, side)
    judge(["Hello there, how are you?"])
    loaded = time.process_time()
    judge(texts)
    rate = len(texts) / (time.process_time() - loaded)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{side}: {rate:.1f} texts a second, loaded in {loaded - start:.2f} s, {peak:.0f} MB")


def _load(export: str, side: str) -> Callable[[list[str]], object]:
    if side == "peer":
        from benchmarks.guard.peer import scores

        return scores
    from coevo_guard import Guard

    return Guard(export, threads=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
