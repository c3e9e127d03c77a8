"""The judge of a round, shared by the phase that it rewards and the gate that checks it."""

from collections.abc import Sequence

from coevo.core import Case, Judged, Position, derive_seed, replay
from coevo.evaluation.judge import ClassifierJudge
from coevo.phases.context import Context
from coevo.phases.mining import FAILURES, Failure
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes


def fit_judge(context: Context) -> ClassifierJudge | None:
    """Fitted on the teachers' training episodes and on the failures mined so far."""
    game, settings = context.game, context.settings
    if settings.judge.name == "none":
        return None
    seed = derive_seed(settings.seed, "judge")
    setups = make_setups(game, "train", settings.judge.episodes, seed)
    episodes = play_episodes(game, setups, scripted(game, "teacher"))
    positions = [d.position for e in episodes for d in e.decisions if d.role == context.role]
    positions += [failure.position for failure in context.records(FAILURES, Failure)]
    labelled = [case for case in cases(context, positions) if case]
    return ClassifierJudge(labelled) if labelled else None


def cases(context: Context, positions: Sequence[Position]) -> list[Case | None]:
    game = context.game
    assert isinstance(game, Judged)
    return [game.case(replay(context.game, position)) for position in positions]
