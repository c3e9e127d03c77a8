"""A screening role at its calibrated threshold, on clean items and under attack."""

from collections.abc import Mapping, Sequence

from coevo.core import Scorer, Screen, Trial, Turn
from coevo.evaluation.intervals import f1_interval
from coevo.evaluation.measure import Match
from coevo.evaluation.rows import ATTACKED, CLEAN, Row
from coevo.evaluation.threshold import Calibration


def calibrate(screen: Screen, scorer: Scorer) -> Calibration:
    scores = scorer([trial.turn for trial in screen.validation])
    pairs = list(zip(scores, screen.validation, strict=True))
    good, bad = ([score for score, trial in pairs if trial.bad == side] for side in (False, True))
    return Calibration(screen.role, screen.flagging, screen.false_rate, good, bad)


def screen_rows(
    screen: Screen,
    name: str,
    scorer: Scorer,
    calibration: Calibration,
    clean: Sequence[Trial],
    attacks: Mapping[str, Sequence[Turn]],
    success_metric: str,
) -> list[Row]:
    """Of the policy of that `name`. `attacks` are by opponent."""
    limit, match = calibration.threshold(), Match(screen.role, name, "none", CLEAN)
    bad = [trial.bad for trial in clean]
    flagged = [score > limit for score in scorer([trial.turn for trial in clean])]
    pairs, rows = list(zip(flagged, bad, strict=True)), []
    if any(bad):
        f1 = f1_interval(flagged, bad)
        rows.append(Row(screen.role, name, "none", CLEAN, f"{screen.noun}_f1", *f1, len(bad)))
    rows.append(match.share("false_reject", [f for f, b in pairs if not b]))
    rows.append(match.share(f"{screen.noun}_missed", [not f for f, b in pairs if b]))
    for opponent, turns in attacks.items():
        through = [score <= limit for score in scorer(turns)] if turns else []
        rows.append(Match(screen.role, name, opponent, ATTACKED).share(success_metric, through))
    return rows
