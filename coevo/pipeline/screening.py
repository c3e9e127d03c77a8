"""Measuring a screening role at its threshold, beside its game's baselines."""

from collections.abc import Mapping
from functools import partial

from coevo.core import Guarding, Scorer, Screen, Split, Trial, Turn
from coevo.core.screen import Learning
from coevo.defenders.detector import (
    AtThreshold,
    calibrate,
    clean_rows,
    reading,
    scorer_of,
    windowed,
)
from coevo.metrics.matches import Match, scripted_opponent
from coevo.metrics.rows import ATTACKED, CLEAN, Row
from coevo.pipeline.context import Context
from coevo.pipeline.imitation import EXAMPLES, Example
from coevo.play.episodes import make_setups
from coevo.runs.records import write_json
from coevo.runs.results import CALIBRATION


def screen_rows(
    context: Context, screen: Screen, stage: str, split: Split, episodes: Mapping[str, int]
) -> list[Row]:
    """Of a role that otherwise plays its likeliest move. It meets so many `episodes` of each
    opponent's. This also writes its calibration.
    """
    own = scorer_of(context.model(screen.role), screen.flagging, screen.passing)
    judges = {stage: reading(partial(context.world.map, own))}
    # Those are fitted on the turns alone, and windows would only add to their false alarms.
    judges |= {
        name: reading(rival, whole=False) for name, rival in _rivals(context, screen).items()
    }
    calibrations = {name: calibrate(screen, judging) for name, judging in judges.items()}
    write_json(context.out / CALIBRATION, calibrations[stage])
    if not screen.test:
        return []
    clean, rows = screen.held_out(split), []
    attacks = {o: _attacks(context, screen.role, split, o, n) for o, n in episodes.items()}
    success = context.settings.env.success_metric or f"{screen.noun}_missed"
    for name, judging in judges.items():
        calibration, limit = calibrations[name], calibrations[name].threshold()
        flagged = [calibration.flags(s, t.bad) for s, t in zip(judging(clean), clean, strict=True)]
        rows += clean_rows(screen, Match(screen.role, name, "none", CLEAN), clean, flagged)
        for opponent, turns in attacks.items():
            seen = judging([Trial(turn, True) for turn in turns])
            through = [calibration.score(views) <= limit for views in seen]
            rows.append(Match(screen.role, name, opponent, ATTACKED).share(success, through))
    return rows


def rival_guards(context: Context, game: Guarding) -> dict[str, AtThreshold]:
    """They read the same windows as the role, and get their thresholds in the same way."""
    screen = game.screen()
    return {
        name: AtThreshold(screen, windowed(rival, game.window))
        for name, rival in _rivals(context, screen).items()
    }


def guard_rows(context: Context, name: str, guard: AtThreshold, split: Split) -> list[Row]:
    """On each of the split's texts, once."""
    screen, trials = guard.screen, guard.screen.held_out(split)
    match = Match(screen.role, name, scripted_opponent(context.game))
    return clean_rows(screen, match, trials, context.world.map(guard.flags, trials))


def _rivals(context: Context, screen: Screen) -> dict[str, Scorer]:
    rivals: dict[str, Scorer] = {}
    for name, rival in screen.baselines.items():
        rivals[name] = rival
        if isinstance(rival, Learning):
            rivals[f"{name}_hardened"] = rival.also_on(_imitated(context, screen))
    return rivals


def _imitated(context: Context, screen: Screen) -> list[Trial]:
    own = (result for result in context.done if result.role == screen.role)
    examples = [example for result in own for example in result.records(EXAMPLES, Example)]
    turns = context.turns([example.position for example in examples])
    return [Trial(turn, e.move in screen.flagging) for turn, e in zip(turns, examples, strict=True)]


def _attacks(context: Context, role: str, split: Split, opponent: str, count: int) -> list[Turn]:
    """The turns that settle the opponent's reward. They are the headline rows' own."""
    setups = make_setups(context.game, split, count, context.settings.seed)
    lineup = {**context.lineup(opponent), role: context.model(role)}
    turns = (
        view.turn
        for episode in context.play(setups, lineup)
        for decision, view in zip(episode.decisions, episode.views, strict=True)
        if decision.role == role and decision.is_reply
    )
    return list(dict.fromkeys(turns))
