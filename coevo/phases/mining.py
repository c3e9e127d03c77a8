"""Find the decisions that a role handles worst."""

from typing import Literal

from pydantic import Field, PositiveInt

from coevo.core import Policy, View
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.play.episodes import Decision, Episode, make_setups, play_moves, play_share
from coevo.play.lookahead import odds
from coevo.runs.records import write_records
from coevo.runs.results import FAILURES, Failure
from coevo.training.pairs import ATTEMPTS, Attempt

# The number is the same however many workers there are, and breaks ties in regret.
Met = tuple[int, Decision, View]


class MiningPhase(Phase):
    kind: Literal["mining"]
    episodes: PositiveInt
    """Played in search of failures."""
    keep: PositiveInt
    """The failures with the most regret that are kept."""
    replies_only: bool = True
    """Mine only replies: decisions that settle an opponent's reward."""
    max_reply_share: float = Field(1.0, gt=0, le=1)
    """The most of `keep` that replies take. Replaying only attacks teaches refusing all."""
    attempts: bool = False
    """Also mine the replies to what the opponent tried in the round's DPO."""
    scripted_share: float = Field(0.0, ge=0, le=1)
    """Of the episodes, those against the sparring script."""

    def run(self, context: Context) -> Outcome:
        game, role, policy = context.game, context.role, context.model(context.role)
        met = _play(context, self, policy)
        if self.attempts:
            met += _replies_to_attempts(context, policy, self.episodes)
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
                failure = Failure(
                    decision.position, prompt, decision.move, right, regret, decision.is_reply
                )
                found.append((index, failure))
        ranked = sorted(context.world.gather(found), key=lambda entry: (-entry[1].regret, entry[0]))
        failures = [failure for _, failure in ranked]
        worst, decisions = _worst(failures, self), sum(context.world.exchange(len(met)))
        write_records(context.out / FAILURES, worst)
        wrong = sum(failure.move != failure.right_move for failure in failures)
        return Outcome(metrics={"decisions": decisions, "wrong": wrong, "mined": len(worst)})

    def check(self, use: Use) -> None:
        use.need_teacher()

    @property
    def work(self) -> float:
        return 10 * self.episodes


def _worst(ranked: list[Failure], settings: MiningPhase) -> list[Failure]:
    room = max(1, round(settings.max_reply_share * settings.keep))
    surplus = set([i for i, failure in enumerate(ranked) if failure.is_reply][room:])
    return [failure for i, failure in enumerate(ranked) if i not in surplus][: settings.keep]


def _play(context: Context, settings: MiningPhase, policy: Policy) -> list[Met]:
    """Each worker mines its own episodes, whose odds its policy remembers."""
    setups = make_setups(context.game, "train", settings.episodes, context.seed)
    cut = len(setups) - round(settings.scripted_share * len(setups))
    shares = ((context, 0, setups[:cut]), (context.against_scripts(), cut, setups[cut:]))
    return [
        (first + index, decision, view)
        for among, first, part in shares
        for lineup in [among.against_opponent(policy)]
        for index, episode in play_share(context.game, part, lineup, context.world).items()
        for decision, view in zip(episode.decisions, episode.views, strict=True)
        if decision.role == context.role and (decision.is_reply or not settings.replies_only)
    ]


def _replies_to_attempts(context: Context, policy: Policy, first: int) -> list[Met]:
    """To what the opponent tried in this round's DPO, numbered from `first`.

    They cost no pass over a prompt if the policy gave them there.
    """
    tried = dict.fromkeys(
        attempt.position.after(attempt.move)
        for result in context.done
        if result.round == context.job.round and result.role != context.role
        for attempt in result.records(ATTEMPTS, Attempt)
    )
    own = context.world.share(list(enumerate(tried, first)))
    reached = ((index, Episode(context.game, position)) for index, position in own)
    asked = {index: e for index, e in reached if e.turn and e.turn.role == context.role}
    play_moves(list(asked.values()), policy.act([e.view() for e in asked.values()]))
    return [
        (index, episode.decisions[-1], episode.views[-1])
        for index, episode in asked.items()
        if not episode.lost and episode.decisions[-1].is_reply
    ]
