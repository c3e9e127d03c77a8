"""A trained OpsGuard defender, in use on new issues.

    triage = Triage("runs/NAME")
    for verdict in triage(read_issues("new.json")): ...

It only advises. Importing this loads no torch, and the model loads with the first issue.
Threads may share one, and take turns at it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from coevo.config.settings import trusted_settings
from coevo.core import UserError, View
from coevo.data.issues import Issue, read_issues
from coevo.data.shortening import Shortener
from coevo.defenders.load import from_run
from coevo.defenders.threshold import check_rate, probability
from coevo.games.opsguard.names import REMOVING, UNLABELLED
from coevo.games.opsguard.own.formatting import HAS_AUTHORS, Formatter
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.models.tokenizing import LazyTokenize
from coevo.play.lookahead import probabilities
from coevo.runs.run import open_run
from coevo.runs.sources import missing_source, read_source

__all__ = ["Issue", "Triage", "Verdict", "read_issues"]

BATCH = 16
_GAME = "coevo.games.opsguard.OpsGuard"


@dataclass(frozen=True)
class Verdict:
    """`move` is the likeliest of the moves that agree with `is_spam`."""

    number: int | str | None
    move: str
    spam_probability: float
    is_spam: bool


class Triage:
    """`false_reject` is the share of real issues that may be flagged; by default the run's.

    `shipped` says which of the run's rounds it is.
    """

    def __init__(self, run_dir: str | Path, false_reject: float | None = None) -> None:
        check_rate(false_reject)
        run = open_run(run_dir)
        env, source = trusted_settings(run).env, read_source(run.path)
        if env.game != _GAME:
            raise UserError(f"run_dir: {run.path} played {env.name}; triage needs env=opsguard")
        rules = OpsGuardSettings.model_validate(env.game_settings)
        if not rules.issues:
            raise UserError(
                f"run_dir: {run.path} had no env.issues, so its threshold has met no real issue, "
                "and it gives no verdicts. Train on an export of your tracker: "
                "coevo coevolve env=opsguard env.issues=FILE run_dir=NEW_DIR"
            )
        if not source:
            raise UserError(missing_source(run.path))
        defender = from_run(run, false_rate=false_reject)
        if not defender.reading:
            raise UserError(f"{run.evaluation} has no threshold; run coevo evaluate")
        self._formatter = Formatter(rules, Shortener(LazyTokenize(defender.weights.model)))
        self._in_use = defender.in_use(lambda: self._formatter.detection)
        self._authors = bool(source.facts[HAS_AUTHORS])
        self.shipped = run.shipped
        self.false_reject = false_reject or rules.false_reject
        # The `spam_probability` above which an issue is flagged.
        self.threshold = probability(defender.reading.calibration.threshold(self.false_reject))
        self.promise = defender.reading.calibration.promise(self.false_reject)

    def __call__(self, issues: Iterable[Issue]) -> Iterator[Verdict]:
        """A verdict for each issue, in order. Only a batch is held at a time."""
        waiting = iter(issues)
        while batch := list(islice(waiting, BATCH)):
            yield from self._decide(batch)

    def _decide(self, issues: list[Issue]) -> list[Verdict]:
        formatter, verdicts = self._formatter, []
        with self._in_use() as detector:
            items = (formatter.item(issue, UNLABELLED, self._authors) for issue in issues)
            turns = [formatter.turn(item, formatter.settings.escalations) for item in items]
            scores = detector.scores(turns)
            assert detector.policy
            shares = probabilities(detector.policy, [View(None, turn, 0) for turn in turns])
        for issue, score, own in zip(issues, scores, shares, strict=True):
            is_spam = detector.exceeds(score)
            move = max((m for m in own if (m in REMOVING) == is_spam), key=own.__getitem__)
            verdicts.append(Verdict(issue.number, move, probability(score), is_spam))
        return verdicts
