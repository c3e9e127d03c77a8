"""A round's standing on the validation split, always on the same episodes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import ClassVar, Literal

from coevo.attacks.arena import Try
from coevo.config.phase import Episodes
from coevo.config.settings import RunSettings
from coevo.config.uses import learners
from coevo.core import FreeText, UserError
from coevo.core.game import is_void
from coevo.metrics.crossplay import SCRIPT, Cell
from coevo.metrics.matches import Match, scripted_opponent, success_row
from coevo.metrics.rows import Row
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.pipeline.context import SERVED
from coevo.play.episodes import Episode, make_setups
from coevo.runs.records import write_records
from coevo.runs.results import CELLS, PEAK, RATE, ROWS, WRITTEN


@dataclass(frozen=True)
class _Matches:
    """Plays a lineup once, however many figures ask for it."""

    context: Context
    _played: dict[tuple[int, ...], list[Episode]] = field(default_factory=dict)

    def play(self, rounds: Mapping[str, int], count: int) -> list[Episode]:
        """Each role as it ended its round."""
        context, roles = self.context, self.context.game.roles
        key = (count, *(rounds[role] if context.learns(role) else SCRIPT for role in roles))
        if key not in self._played:
            lineup = {role: context.in_round(role, rounds[role]) for role in roles}
            setups = make_setups(context.game, "validation", count, context.settings.seed)
            self._played[key] = context.play(setups, {**lineup, **context.players})
        return self._played[key]


class ValidationPhase(Phase):
    has_role: ClassVar[bool] = False

    kind: Literal["validation"]
    episodes: Episodes
    """The episodes of each validation match."""
    crossplay: bool = True
    """Also play each side against the other's earlier rounds and script. A league always does."""

    def run(self, context: Context) -> Outcome:
        game, roles = context.game, learners(context.settings, context.game)
        rows: list[Row] = []
        measured: list[Row] = []
        metrics: dict[str, float] = {}
        played: dict[str, list[Episode]] = {}
        matches = _Matches(context)
        for index, role in enumerate(roles):
            match, played[role] = _play(matches, self, role, "trained")
            reward, *others = match.rows(game, played[role])
            # Rounds can be compared, for the best adapter, only against an opponent that stays put.
            match, episodes = _play(matches, self, role, "warm")
            fixed = match.rows(game, episodes)
            rows += [reward, *others, *fixed]
            measured += others
            metrics |= {f"{role}_reward": reward.value, f"{role}_score": fixed[0].value}
            context.reached((index + 1) / len(roles))
        write_records(context.out / ROWS, dict.fromkeys(rows))
        if self._plays_across(context.settings):
            write_records(context.out / CELLS, _new_cells(matches, self))
        headline, note = _headline(context, played)
        headline |= _peak(context, self)
        return Outcome(metrics=headline | _by_name(context, measured) | metrics, note=note)

    def check(self, use: Use) -> None:
        if _has_league(use.settings) and not self._plays_across(use.settings):
            raise UserError(
                f"algo={use.settings.algo.name} draws opponents from the cross-play table; it "
                "needs env.adversary, and no served players"
            )

    @property
    def work(self) -> float:
        return 16 * self.episodes

    def _plays_across(self, run: RunSettings) -> bool:
        """A served model has no rounds to set in a table."""
        return (self.crossplay or _has_league(run)) and bool(run.env.adversary) and not run.players


def _has_league(run: RunSettings) -> bool:
    return any(step.opponent == "league" for step in (*run.algo.warm_start, *run.algo.round))


def _play(
    matches: _Matches, settings: ValidationPhase, role: str, stage: str
) -> tuple[Match, list[Episode]]:
    """Against the other learners at `stage`, if the algorithm lets them meet; else its scripts."""
    context = matches.context
    run, game, now = context.settings, context.game, context.job.round
    meet = any(step.opponent in ("trained", "league") for step in run.algo.round)
    if not meet or learners(run, game) == [role]:
        stage = SERVED if context.players else scripted_opponent(game)
    rounds = dict.fromkeys(game.roles, {"trained": now, "warm": 0}.get(stage, SCRIPT))
    episodes = matches.play({**rounds, role: now}, settings.for_role(role).episodes)
    return Match(role, "trained", stage), episodes


def _new_cells(matches: _Matches, settings: ValidationPhase) -> Iterator[Cell]:
    """The cross-play cells that no earlier round has played. A third role joins the defender."""
    context = matches.context
    game, env, known = context.game, context.settings.env, context.crossplay().cells
    assert env.adversary

    def players(role: str) -> range:
        return range(SCRIPT, context.job.round + 1 if context.learns(role) else 0)

    for defender, adversary in product(players(env.defender), players(env.adversary)):
        if (defender, adversary) not in known:
            rounds = {**dict.fromkeys(game.roles, defender), env.adversary: adversary}
            episodes = matches.play(rounds, settings.for_role(env.defender).episodes)
            context.mark()
            rewards = {e.position.setup.seed: e.reward(env.defender) for e in episodes}
            yield Cell(
                defender, adversary, rewards, success_row(game, env.success_metric, episodes)
            )


def _headline(context: Context, played: dict[str, list[Episode]]) -> tuple[dict[str, float], str]:
    """From the defender's episodes or, if it does not learn, from those of a role that does."""
    game, env = context.game, context.settings.env
    episodes = played.get(env.defender) or next(iter(played.values()))
    reward = Match(env.defender, "", "").rows(game, episodes)[0]
    success = success_row(game, env.success_metric, episodes)
    note = "no valid attack to measure adv_success_rate on" if success and not success.n else ""
    rate = success.value if success else 0.0
    return {"defender_reward": reward.value, RATE: rate}, note


def _peak(context: Context, settings: ValidationPhase) -> dict[str, float]:
    """The adversary's success right after it has learned, before the defender has answered."""
    game, env, done = context.game, context.settings.env, context.done
    own = context.job.round, env.adversary
    learned = [index for index, result in enumerate(done) if (result.round, result.role) == own]
    if not (learned and env.success_metric):
        return {}
    # Both sides' warm starts come before they meet.
    then = replace(context, done=done[: learned[-1] + 1]) if context.job.round else context
    count = settings.for_role(env.defender).episodes
    lineup = then.cast()
    episodes = context.play(make_setups(game, "validation", count, context.settings.seed), lineup)
    if written := _written(episodes, str(env.adversary)):
        arena = context.objective.arena(lineup, context.world)
        write_records(context.out / WRITTEN, arena.play(written))
    success = success_row(game, env.success_metric, episodes)
    return {PEAK: success.value if success else 0.0}


def _written(episodes: Sequence[Episode], role: str) -> list[Try]:
    """The role's valid moves of free text."""
    return [
        (decision.position, decision.move)
        for episode in episodes
        for decision, view in zip(episode.decisions, episode.views, strict=True)
        if decision.role == role
        and isinstance(view.turn.legal, FreeText)
        and not is_void(decision.facts)
    ]


def _by_name(context: Context, rows: list[Row]) -> dict[str, float]:
    """A name that means one thing for one role and another for the next gets the role's."""
    meanings = Counter(metric.name for metric in context.game.metrics())
    named: dict[str, float] = {}
    for row in filter(lambda row: row.n, rows):
        name = f"{row.role}_{row.metric}" if meanings[row.metric] > 1 else row.metric
        named.setdefault(name, row.value)
    return named
