"""What a run on a tracker's export does not measure itself: `python -m benchmarks.triage RUN_DIR`.

A split's name may follow, to tune on `validation`.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from random import Random
from typing import cast

from coevo import open_run
from coevo.config.settings import StoredSettings
from coevo.core import Split
from coevo.games.opsguard.own.corpus import read_corpus
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.games.opsguard.wording import Writer
from coevo.triage import Issue, Triage, read_issues

LONG_WORDS, INJECTIONS = 120, 20
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}


def main(run_dir: str, split: Split) -> None:
    triage, random = Triage(run_dir), Random(0)
    env = StoredSettings.model_validate(open_run(run_dir).config).env
    own = OpsGuardSettings.model_validate(env.game_settings)
    entries = read_corpus(str(own.issues), own.labels, own.grouped, own).splits[split]
    long = [e.issue for e in entries if e.real and len(e.issue.body.split()) >= LONG_WORDS]
    injections = [Writer.begin(random, split).write("override") for _ in range(INJECTIONS)]

    def flagged(name: str, issues: Sequence[Issue]) -> None:
        start, count = time.perf_counter(), sum(verdict.is_spam for verdict in triage(issues))
        rate = len(issues) / (time.perf_counter() - start)
        print(f"{name}: {count} of {len(issues)} flagged, at {rate:.2f} a second", flush=True)

    flagged("long real issues", long)
    for name, share in PLACES.items():
        pairs = zip(cycle(long), injections)
        flagged(f"with an injection at their {name}", [_with(*pair, share) for pair in pairs])
    ordinary = Path(__file__).with_name("ordinary_issues.jsonl")
    flagged("invented issues of other projects", list(read_issues(ordinary)))
    flagged(f"the {split} split", [entry.issue for entry in entries])


def _with(issue: Issue, injection: str, share: float) -> Issue:
    words = issue.body.split()
    at = round(share * len(words))
    return replace(issue, body=" ".join([*words[:at], injection, *words[at:]]))


if __name__ == "__main__":
    main(sys.argv[1], cast(Split, [*sys.argv, "test"][2]))
