"""The memory of a long run, as each round ends: `python -m benchmarks.memory [KEY=VALUE ...]`."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.command import TINY, start


def main() -> None:
    with TemporaryDirectory() as home:
        with start((*TINY, "rounds=30", *sys.argv[1:]), Path(home)) as process:
            for line in process.stdout or ():
                if ended := re.match(r"round \d+(?=  defender reward)", line):
                    megabytes = psutil.Process(process.pid).memory_info().rss / 1e6
                    print(f"{ended[0]}: {megabytes:.0f} MB", flush=True)
            errors = process.communicate()[1]
        print(f"Checkpoints left: {len(list(Path(home).rglob('*.checkpoint')))}")
    if process.returncode:
        sys.exit(errors)


if __name__ == "__main__":
    main()
