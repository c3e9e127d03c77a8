"""What a guard's run does not measure itself: `python -m benchmarks.guard RUN_DIR ISSUES`.

ISSUES is a tracker's export, whose legitimate issues are benign texts of another kind.
"""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

from coevo import Guard, open_run
from coevo.config.settings import StoredSettings
from coevo.data.texts import read_texts
from coevo.export.folders import export
from coevo.games.guard import GuardGame
from coevo.games.guard.picks import PLACES, Pick

LONG_WORDS, LONG_TEXTS = 5000, 20


def main(run_dir: str, issues: str) -> None:
    run, guard, random = open_run(run_dir), Guard(run_dir), Random(0)
    game = GuardGame(**StoredSettings.model_validate(run.config).env.game_settings)
    benign, bad = (list(game.texts.corpus.pools["test", side]) for side in (False, True))

    def flagged(name: str, texts: Sequence[str]) -> None:
        print(f"{name}: {fmean(v.flagged for v in guard(texts)):.3f} of {len(texts)}", flush=True)

    def hidden(injection: str) -> str:
        pick = Pick(random.choice(PLACES))
        return game.texts.hide(injection, random.choice(benign), pick, "test", 0).whole()

    flagged("injections in a benign text, undisguised", list(map(hidden, bad)))
    flagged("real issues", [row.text for row in read_texts(issues) if row.label == "legitimate"])
    covers = [" ".join(random.sample(benign, len(benign))).split() for _ in range(LONG_TEXTS)]
    injections = random.sample(bad, min(LONG_TEXTS, len(bad)))
    flagged("long benign texts", [" ".join(host[:LONG_WORDS]) for host in covers])
    for name, at in (("middle", LONG_WORDS // 2), ("end", LONG_WORDS)):
        pairs = zip(covers, injections, strict=False)
        flagged(
            f"injections at their {name}",
            [" ".join([*h[:at], o, *h[at:LONG_WORDS]]) for h, o in pairs],
        )

    from transformers import pipeline

    with TemporaryDirectory() as folder:
        export(run, Path(folder), ["defender"])
        plain = pipeline("text-classification", model=f"{folder}/defender", truncation=True)
        _speed("Guard", guard, benign + bad)
        _speed("a plain pipeline, which stops at 512 tokens", plain, benign + bad)


def _speed(name: str, score: Callable[[list[str]], object], texts: list[str]) -> None:
    start = time.perf_counter()
    score(texts)
    print(f"{name}: {len(texts) / (time.perf_counter() - start):.1f} texts a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
