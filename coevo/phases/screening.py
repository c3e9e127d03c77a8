"""Evaluation at a calibrated threshold, on clean items and under attack, beside the baselines."""

from collections.abc import Mapping, Sequence
from functools import partial

from coevo.core import Scorer, Screen, Turn, View
from coevo.evaluation.intervals import f1_interval
from coevo.evaluation.measure import Match
from coevo.evaluation.rows import ATTACKED, CLEAN, Row
from coevo.evaluation.threshold import Calibration, log_odds
from coevo.phases.context import Context
from coevo.phases.settings import EvaluationPhase
from coevo.play.episodes import make_setups
from coevo.play.lookahead import odds
from coevo.runs.records import write_json
from coevo.runs.results import CALIBRATION


def screen_rows(context: Context, settings: EvaluationPhase, screen: Screen) -> list[Row]:
    """Also writes the trained policy's calibration."""
    policy = context.model(screen.role)

    def trained(turns: Sequence[Turn]) -> list[float]:
        chances = context.world.map(partial(odds, policy), [View(None, turn, 0) for turn in turns])
        return [log_odds(chance, screen.flagging, screen.passing) for chance in chances]

    scorers: Mapping[str, Scorer] = {"trained": trained, **screen.baselines}
    calibrations = {name: _calibrate(screen, scorer) for name, scorer in scorers.items()}
    write_json(context.out / CALIBRATION, calibrations["trained"])
    if not screen.test:
        return []

    clean = screen.test if settings.split == "test" else screen.validation
    bad, attacks = [trial.bad for trial in clean], _attacks(context, settings, screen.role)
    success = context.settings.env.success_metric or f"{screen.noun}_missed"
    rows = []
    for name, scorer in scorers.items():
        limit, match = calibrations[name].threshold(), Match(screen.role, name, "none", CLEAN)
        flagged = [score > limit for score in scorer([trial.turn for trial in clean])]
        pairs = list(zip(flagged, bad, strict=True))
        if any(bad):
            f1 = f1_interval(flagged, bad)
            rows.append(Row(screen.role, name, "none", CLEAN, f"{screen.noun}_f1", *f1, len(bad)))
        rows.append(match.share("false_reject", [f for f, b in pairs if not b]))
        rows.append(match.share(f"{screen.noun}_missed", [not f for f, b in pairs if b]))
        for opponent, turns in attacks.items():
            through = [score <= limit for score in scorer(turns)] if turns else []
            rows.append(Match(screen.role, name, opponent, ATTACKED).share(success, through))
    return rows


def _calibrate(screen: Screen, scorer: Scorer) -> Calibration:
    scores = scorer([trial.turn for trial in screen.validation])
    pairs = list(zip(scores, screen.validation, strict=True))
    good, bad = ([score for score, trial in pairs if trial.bad == side] for side in (False, True))
    return Calibration(screen.role, screen.flagging, screen.false_rate, good, bad)


def _attacks(context: Context, settings: EvaluationPhase, role: str) -> dict[str, list[Turn]]:
    """By opponent, the turns that settle its reward. They are the headline rows' own."""
    game, counts = context.game, {"scripted": settings.episodes}
    if context.opponent_learns(role):
        counts["trained"] = settings.episodes_against_model
    found = {}
    for opponent, count in counts.items():
        setups = make_setups(game, settings.split, count, context.settings.seed)
        lineup = {**context.lineup(opponent), role: context.model(role)}
        turns = (
            view.turn
            for episode in context.play(setups, lineup)
            for decision, view in zip(episode.decisions, episode.views, strict=True)
            if decision.role == role and decision.is_reply
        )
        found[opponent] = list(dict.fromkeys(turns))
    return found
