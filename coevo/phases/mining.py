"""Find the decisions that a role handles worst."""

from dataclasses import dataclass

from coevo.core import Position
from coevo.phases.context import Context
from coevo.phases.settings import MiningPhase
from coevo.play.episodes import make_setups, play_share
from coevo.play.lookahead import odds
from coevo.runs.records import write_records
from coevo.runs.results import Outcome

FAILURES = "failures.jsonl"


@dataclass(frozen=True)
class Failure:
    """`regret` is the right move's reward less the policy's expected one, so near misses count."""

    position: Position
    prompt: str
    move: str
    right_move: str
    regret: float


def run(context: Context, settings: MiningPhase) -> Outcome:
    game, role, policy = context.game, context.role, context.model(context.role)
    setups = make_setups(game, "train", settings.episodes, context.seed)
    # Each worker mines its own episodes, whose odds its policy remembers.
    played = play_share(game, setups, context.against_opponent(policy), context.world)
    met = [
        (index, decision, view)
        for index, episode in played.items()
        for decision, view in zip(episode.decisions, episode.views, strict=True)
        if decision.role == role and (decision.is_reply or not settings.replies_only)
    ]
    views = [view for _, _, view in met]
    right_moves = game.scripts(role)["teacher"].act(views)
    found = []
    for (index, decision, view), right, chances in zip(
        met, right_moves, odds(policy, views), strict=True
    ):
        worth = {m: game.play(view.state, m).rewards.get(role, 0.0) for m in (right, *chances)}
        regret = sum(chance * (worth[right] - worth[move]) for move, chance in chances.items())
        if regret > 0:
            prompt = view.turn.messages[-1].content
            found.append((index, Failure(decision.position, prompt, decision.move, right, regret)))
    ranked = sorted(context.world.gather(found), key=lambda entry: (-entry[1].regret, entry[0]))
    failures = [failure for _, failure in ranked]
    worst, decisions = failures[: settings.keep], sum(context.world.exchange(len(met)))
    write_records(context.out / FAILURES, worst)
    wrong = sum(failure.move != failure.right_move for failure in failures)
    return Outcome(metrics={"decisions": decisions, "wrong": wrong, "mined": len(worst)})


def failed_positions(context: Context) -> list[Position]:
    """Those mined for the job's role in all rounds so far."""
    return [failure.position for failure in context.records(FAILURES, Failure)]
