"""A screening role's scores, the threshold that decides by them, and how well it does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from coevo.core import Message, Policy, Scorer, Screen, Trial, Turn, View
from coevo.data.windows import pooled, throughout, windows
from coevo.defenders.threshold import (
    CONFIDENCE,
    Calibration,
    items_needed,
    log_odds,
    probability,
)
from coevo.metrics.intervals import f1_interval
from coevo.metrics.matches import Match
from coevo.metrics.rows import Row
from coevo.play.lookahead import odds

# It gives the scores of each trial's views.
Judging = Callable[[Sequence[Trial]], Sequence[Sequence[float]]]


def scorer_of(policy: Policy, flagging: Sequence[str], passing: Sequence[str]) -> Scorer:
    def scores(turns: Sequence[Turn]) -> list[float]:
        chances = odds(policy, [View(None, turn, 0) for turn in turns])
        return [log_odds(chance, flagging, passing) for chance in chances]

    return scores


def view_scores(scorer: Scorer, items: Sequence[Sequence[Turn]]) -> list[list[float]]:
    """Of each item's turns, which are all asked together."""
    scores = iter(scorer([turn for turns in items for turn in turns]) if items else ())
    return [list(islice(scores, len(turns))) for turns in items]


def windowed(scorer: Scorer, size: int | None) -> Scorer:
    """It reads the wording of each turn's last message in windows, if they have a size."""

    def parts(turn: Turn) -> list[Turn]:
        *earlier, last = turn.messages
        texts = windows(last.content, size, signs=False) if size else [last.content]
        return [replace(turn, messages=(*earlier, Message(last.role, text))) for text in texts]

    return lambda turns: list(map(pooled, view_scores(scorer, list(map(parts, turns)))))


def reading(scorer: Scorer, whole: bool = True) -> Judging:
    """Each trial's turn and, if `whole`, its windows."""
    return lambda trials: view_scores(
        scorer, [(trial.turn, *(trial.windows if whole else ())) for trial in trials]
    )


def calibrate(screen: Screen, judging: Judging) -> Calibration:
    """Where validation has too few good items to promise the rate, the test's join them."""
    trials = list(screen.validation)
    tests = 2 if any(trial.windows for trial in (*trials, *screen.test)) else 1
    if screen.assured and sum(not t.bad for t in trials) < items_needed(screen.false_rate / tests):
        trials += [trial for trial in screen.test if not trial.bad]
    pairs = list(zip(judging(trials), trials, strict=True))

    def scores(rule: Callable[[Sequence[float]], float], bad: bool) -> list[float]:
        return [rule(views) for views, trial in pairs if trial.bad == bad]

    wholes = scores(throughout, False), scores(throughout, True)
    confidence = CONFIDENCE if screen.assured else None
    one = Calibration(screen.role, screen.flagging, screen.false_rate, *wholes, confidence)
    if all(len(views) == 1 for views, _ in pairs):
        return one
    return replace(one, good_parts=scores(pooled, False), bad_parts=scores(pooled, True))


def clean_rows(
    screen: Screen, match: Match, trials: Sequence[Trial], flagged: Sequence[bool]
) -> list[Row]:
    bad = [trial.bad for trial in trials]
    pairs, rows = list(zip(flagged, bad, strict=True)), []
    rows.append(match.share("false_reject", [f for f, b in pairs if not b]))
    rows.append(match.share(f"{screen.noun}_missed", [not f for f, b in pairs if b]))
    if any(bad):
        where = match.role, match.policy, match.opponent, match.scenario
        rows.append(Row(*where, f"{screen.noun}_f1", *f1_interval(flagged, bad), len(bad)))
    return rows


@dataclass(frozen=True)
class AtThreshold:
    """A guard as a policy. Unless its `limit` is given, it is calibrated when first asked."""

    screen: Screen
    scorer: Scorer
    limit: float | None = None

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self.screen, reading(self.scorer))

    def act(self, views: Sequence[View]) -> list[str]:
        screen = self.screen
        return [(screen.flagging if over > 0 else screen.passing)[0] for over in self._over(views)]

    def odds(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """Even at the threshold, so that a search sees how near it came."""
        flag, keep = self.screen.flagging[0], self.screen.passing[0]
        return [{keep: probability(-over), flag: probability(over)} for over in self._over(views)]

    def flags(self, trials: Sequence[Trial]) -> list[bool]:
        pairs = zip(reading(self.scorer)(trials), trials, strict=True)
        if self.limit is None:
            return [self.calibration.flags(views, trial.bad) for views, trial in pairs]
        return [pooled(views) > self.limit for views, _ in pairs]

    @cached_property
    def _limit(self) -> float:
        return self.calibration.threshold() if self.limit is None else self.limit

    def _over(self, views: Sequence[View]) -> list[float]:
        return [score - self._limit for score in self.scorer([view.turn for view in views])]


def at_threshold(
    screen: Screen, policy: Policy, window: int | None, limit: float | None = None
) -> AtThreshold:
    scorer = scorer_of(policy, screen.flagging, screen.passing)
    return AtThreshold(screen, windowed(scorer, window), limit)
