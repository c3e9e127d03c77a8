"""A trained OpsGuard defender, at work on new issues.

    triage = Triage("runs/NAME")
    for verdict in triage(read_issues("new.json")): ...

It only advises. Importing this loads no torch, and the model loads with the first issue.
Threads may share one, and take turns at it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from coevo.config.settings import trusted_settings
from coevo.core import Turn, UserError, View
from coevo.data.issues import Issue, read_issues
from coevo.data.shortening import Shortener
from coevo.defenders.detector import scorer_of, view_scores
from coevo.defenders.threshold import Calibration, check_rate, probability
from coevo.games.opsguard.names import DEFENDER, KEEPING, REMOVING, UNLABELLED
from coevo.games.opsguard.own.formatting import HAS_AUTHORS, Formatter
from coevo.games.opsguard.prompts import defender_turn
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.models.tokenizing import LazyTokenize
from coevo.pipeline.verdicts import MODELS_IN_USE, exceeds
from coevo.runs.records import read_json
from coevo.runs.results import CALIBRATION
from coevo.runs.run import open_run
from coevo.runs.sources import missing_source, read_source

if TYPE_CHECKING:
    from coevo.models.backbone import Backbone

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
        self._settings = trusted_settings(run)
        env, source = self._settings.env, read_source(run.path)
        if env.game != _GAME:
            raise UserError(f"run_dir: {run.path} played {env.name}; triage needs env=opsguard")
        self._adapter = run.adapter(DEFENDER)
        self._model, self._day = self._settings.pinned_base(run, DEFENDER), run.manifest.day
        self._rules = OpsGuardSettings.model_validate(env.game_settings)
        if not self._rules.issues:
            raise UserError(
                f"run_dir: {run.path} had no env.issues, so its threshold has met no real issue, "
                "and it gives no verdicts. Train on an export of your tracker: "
                "coevo coevolve env=opsguard env.issues=FILE run_dir=NEW_DIR"
            )
        if not source:
            raise UserError(missing_source(run.path))
        self._formatter = Formatter(self._rules, Shortener(LazyTokenize(self._model)))
        self._authors = bool(source.facts[HAS_AUTHORS])
        self.shipped = run.shipped
        self.false_reject = false_reject or self._rules.false_reject
        self._calibration = calibration = read_json(run.evaluation / CALIBRATION, Calibration)
        self._limit = calibration.threshold(self.false_reject)
        self.promise = calibration.promise(self.false_reject)

    @property
    def threshold(self) -> float:
        """The `spam_probability` above which an issue is flagged."""
        return probability(self._limit)

    def __call__(self, issues: Iterable[Issue]) -> Iterator[Verdict]:
        """A verdict for each issue, in order. Only a batch is held at a time."""
        waiting = iter(issues)
        while batch := list(islice(waiting, BATCH)):
            with MODELS_IN_USE:
                verdicts = list(self._decide(batch))
            yield from verdicts

    def _decide(self, issues: list[Issue]) -> Iterator[Verdict]:
        from coevo.play.model_policy import ModelPolicy

        # A policy remembers its answers, so each batch has a new one.
        policy, turns = ModelPolicy(self._backbone, self._adapter), list(map(self._turns, issues))
        scores = map(
            self._calibration.score, view_scores(scorer_of(policy, REMOVING, KEEPING), turns)
        )
        firsts = policy.odds([View(None, own[0], 0) for own in turns])
        for issue, score, odds in zip(issues, scores, firsts, strict=True):
            is_spam = exceeds(score, self._limit)
            move = max((m for m in odds if (m in REMOVING) == is_spam), key=odds.__getitem__)
            yield Verdict(issue.number, move, probability(score), is_spam)

    def _turns(self, issue: Issue) -> list[Turn]:
        item = self._formatter.item(issue, UNLABELLED, self._authors)
        parts = item, *self._formatter.windows(issue, item)
        return [defender_turn(part, self._rules.escalations) for part in parts]

    @cached_property
    def _backbone(self) -> "Backbone":
        from coevo.models.backbone import Backbone

        backbone = Backbone.load(self._model, self._settings.lora, self._settings.playing_engine)
        backbone.set_day(self._day)
        return backbone
