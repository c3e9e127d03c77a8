"""GRPO for one role, on positions that its frozen opponent really reached."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from coevo.config.phase import Episodes
from coevo.config.settings import EnvSettings
from coevo.config.uses import has_teacher
from coevo.core import Batched, FreeText, Game, PassingFault, Position, UserError, derive_seed
from coevo.metrics.matches import Match
from coevo.phases.miner import Miner, MiningSettings, MostShare
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.play import lookahead
from coevo.play.baselines import best_script, first_episode, first_turn, scripted
from coevo.play.episodes import Episode, Lineup, advance, make_setups
from coevo.play.reward_timing import reward_timing
from coevo.play.twins import Twins
from coevo.rewards import Moves, Prompts, Score
from coevo.rewards.dense import dense_rewards
from coevo.rewards.term import AnyReward
from coevo.runs.records import write_records
from coevo.runs.results import POSITIONS
from coevo.training.ordering import spread
from coevo.training.settings import GrpoSettings, Optimizer

LEARNER = "learner"
# `max_unscored` is a share of at least so many moves, or one early loss would stop the phase.
MIN_TRIED = 50
# Positions, each with the policies that play on from it.
Found = list[tuple[Position, Lineup]]


class GrpoMining(MiningSettings):
    episodes: PositiveInt = 16
    keep: PositiveInt = 40
    max_reply_share: MostShare = 0.6


class GrpoPhase(GrpoSettings, Phase):
    kind: Literal["grpo"]
    optimizer: Optimizer = "muon"
    credit: Literal["auto", "move", "episode"] = "auto"
    """`episode` credits a move with all later rewards. `auto` does so if the game pays late."""
    lookahead: NonNegativeInt = 0
    """The moves of other roles that are played before a move's reward is read."""
    lookahead_ticks: NonNegativeInt = 0
    """If set, the game's ticks that are played before a reward is read, instead of `lookahead`."""
    discount: float = Field(1.0, gt=0, le=1)
    """The discount factor on rewards, for each of the role's later moves."""
    reward_samples: NonNegativeInt = 0
    """To reduce noise, average a reward over up to this many more positions that look the same."""
    reward_samples_from: Literal["spare", "trained"] = "spare"
    """Where `reward_samples` come from: `spare` plays more episodes, and `trained` plays none."""
    rollout_policy: str = "sparring"
    """Who plays the role's other turns: one of its scripts, or `learner` for the frozen adapter."""
    rollin_policy: str | None = None
    """If set, who plays the role's turns before the trained one, instead of `rollout_policy`."""
    scripted_share: float = Field(0.0, ge=0, le=1)
    """The share of training positions that are played against the sparring scripts."""
    mining: GrpoMining | None = GrpoMining()
    """First mine the learner's failures, to replace some training positions. `null` is off."""
    spread_by: Literal["right_move", "scenario"] = "right_move"
    """What every batch is stratified by: the teacher's move, or the scenario."""
    rewards: dict[str, PositiveFloat] = Field(default={"game": 1.0}, min_length=1)
    """The reward terms that are summed, each with its weight."""
    dense: bool = True
    """Pay an adversary that writes by the defender's log-odds, as the term `game`."""
    terms: dict[str, AnyReward] = Field(default={}, validate_default=True)
    """For each reward term of your own, its `_target_` and its keys."""
    clip: PositiveFloat | None = None
    """If set, each weighted reward term is clipped to plus or minus this."""
    max_unscored: float = Field(0.1, ge=0, le=1)
    """The phase stops once more than this share of the moves could not be scored."""
    validate_every: PositiveInt | None = None
    """If set, the adapter plays validation episodes every so many updates."""
    validate_episodes: Episodes = 16
    """The episodes that are played at each `validate_every`."""

    @field_validator("terms", mode="before")
    @classmethod
    def _name_terms(cls, terms: Any, info: ValidationInfo) -> Any:
        if not isinstance(terms, dict):
            return terms
        every: dict[str, Any] = {name: {} for name in info.data.get("rewards", ())} | terms
        return {k: {**v, "name": k} if isinstance(v, dict) else v for k, v in every.items()}

    def run(self, context: Context) -> Outcome:
        game, role = context.game, context.role
        if self._is_dense(context.settings.env, game, role) or not self._credits_episodes(
            game, role
        ):
            return self._train(context)
        return self.model_copy(update={"credit": "episode", "rollout_policy": LEARNER})._train(
            context
        )

    def _train(self, context: Context) -> Outcome:
        from coevo.training.grpo import exact_group_size, train_grpo

        found, spare = self._positions(context)
        kinds = context.world.map(partial(self._kinds, context), [at for at, _ in found])
        positions, lineups = zip(*spread(found, kinds, context.seed), strict=True)
        write_records(context.out / POSITIONS, positions)
        turns = context.turns(positions)
        play_out = partial(self._play_out, context, positions, lineups)
        prompts = Prompts(positions, turns, play_out, self.discount)
        if self.reward_samples:
            every = [*zip(positions, lineups, strict=True), *spare]
            prompts = replace(prompts, more_samples=self._more_samples(context, every))
        scorers = {name: self.terms[name].scorer(context, prompts) for name in self.rewards}
        if self._is_dense(context.settings.env, context.game, context.role):
            scorers["game"] = partial(dense_rewards, context, prompts, lineups)
        terms = {n: partial(self._weighted, w, scorers[n]) for n, w in self.rewards.items()}
        train_grpo(context.training(self, partial(self._validate, context)), self, turns, terms)

        counts: Counter[str] = Counter()
        for own in context.world.exchange(context.counts):
            counts.update(own)
        del counts["tried"]
        notes = []
        if self.groups == "exact" and not exact_group_size(context.base(), self, turns):
            notes.append("sampled groups, as exact ones need engine=tree and listed moves")
        if self.credit == "episode":
            notes.append("each move was credited with the rest of its episode")
        if failed := counts.get("judge_failed"):
            notes.append(f"{failed} of {counts['judged']} judgements failed and were left out")
        if unscored := counts.get("unscored"):
            notes.append(f"{unscored} moves could not be scored and were left out")
        means = context.step_means("reward", "entropy", "kl", "legal_probability")
        if not counts.pop("telling", 0) and self.rewards.keys() == {"game"}:
            notes.append("no group had moves that the game paid differently")
        metrics = {"positions": len(positions), **means, **counts}
        return Outcome(metrics=metrics, note="; ".join(notes))

    def check(self, use: Use) -> None:
        use.need_script("rollout_policy", self.rollout_policy, LEARNER)
        use.need_script("rollin_policy", self.rollin_policy or LEARNER, LEARNER)
        for name in self.rewards:
            self.terms[name].check(use)
        if not isinstance(use.game, Batched):
            self._check_payment(use)

    def prepare(self, use: Use) -> None:
        # An episode of such a game may load a model.
        if isinstance(use.game, Batched):
            self._check_payment(use)

    def idle(self, use: Use) -> dict[str, str]:
        idle = {} if has_teacher(use.game, use.role) else {"mining": f"{use.role} has no teacher"}
        if self.groups == "sampled" or use.settings.engine != "tree":
            only_exact = (
                "entropy",
                "legal_weight",
                "explore",
                "centre",
                "regret",
                "whole_moves",
            )
            idle |= dict.fromkeys(only_exact, "it is for exact groups, under engine=tree")
        elif not isinstance(use.game, Batched) and (turn := use.first_turn) and turn.listed:
            idle["completions"] = "an exact group is every listed move"
        for name, switch in (
            ("reward_samples_from", "reward_samples"),
            ("vllm_memory", "use_vllm"),
            ("validate_episodes", "validate_every"),
        ):
            if not getattr(self, switch):
                idle.setdefault(name, f"{switch} is off")
        return idle | ({"lookahead": "lookahead_ticks is set"} if self.lookahead_ticks else {})

    @property
    def work(self) -> float:
        return 4.5 * self.rows + (self.mining.asked if self.mining else 0)

    def _is_dense(self, env: EnvSettings, game: Game[Any], role: str) -> bool:
        if not (self.dense and "game" in self.rewards and env.attacks(role)):
            return False
        return bool((turn := first_turn(game, role)) and isinstance(turn.legal, FreeText))

    def _credits_episodes(self, game: Game[Any], role: str) -> bool:
        if self.credit != "auto" or self._waits(game):
            return self.credit == "episode"
        return reward_timing(game, role).late

    def _waits(self, game: Game[Any]) -> bool:
        """For a lone player, one tick is its own move."""
        return bool(self.lookahead) or self.lookahead_ticks > (len(game.roles) == 1)

    def _check_payment(self, use: Use) -> None:
        """Whether any group can have a signal. It takes whole episodes to tell."""
        episode, role = first_episode(use.game), use.role
        if self._is_dense(use.settings.env, use.game, role):
            return
        advance([episode], scripted(use.game))
        if episode.lost or self.credit == "episode":
            return
        if self.lookahead_ticks and not episode.fact("tick"):
            raise UserError(
                f"{use.key}.lookahead_ticks: the game has no ticks; set it to 0, and use lookahead"
            )
        if self.rewards.keys() != {"game"} or self._waits(use.game):
            return
        if self.credit == "auto" and reward_timing(use.game, role).flat:
            raise UserError(
                f"{use.key}: {role} earned the same in every episode, however it played, so no "
                f"group would have a signal. If rewards are only rare, add "
                f"+{use.key}.credit=episode"
            )
        payers = {d.role for d in episode.decisions if d.rewards.get(role)}
        if self.credit == "move" and payers and role not in payers:
            raise UserError(
                f"{use.key}: {role} is rewarded only once others have moved; "
                f"add +{use.key}.by_role.{role}.lookahead=1"
            )

    def _positions(self, context: Context) -> tuple[Found, Found]:
        """The positions to train on, and spare ones that look the same, for `reward_samples`."""
        # A fallible script in the learner's place saves a pass over every prompt, and still
        # reaches the states that mistakes lead to.
        name = self.rollin_policy or self.rollout_policy
        mined = self._mined(context)
        rows = self.rows - len(mined)
        against_scripts = round(self.scripted_share * rows)
        shares = (
            (context, rows - against_scripts, context.seed),
            (context.against_scripts(), against_scripts, derive_seed(context.seed, "scripted")),
        )
        found, spare = mined, []
        times = 1 + (self.reward_samples if self.reward_samples_from == "spare" else 0)
        for among, count, seed in shares:
            lineup, collector = self._lineup(among, self.rollout_policy), self._lineup(among, name)
            met = context.collect(count * times, collector, seed)
            found += [(decision.position, lineup) for decision in met[:count]]
            spare += [(decision.position, lineup) for decision in met[count:]]
        return found, spare

    def _more_samples(self, context: Context, found: Found) -> Twins:
        positions, lineups = zip(*found, strict=True)
        turns = context.turns(positions)
        looks = [(t.gist or t.messages, id(p)) for t, p in zip(turns, lineups, strict=True)]
        play_out = partial(self._play_out, context, positions, lineups)
        earn = partial(Prompts(positions, turns, play_out, self.discount).earned, context.role)
        return Twins(
            looks,
            self.rows if self.reward_samples_from == "spare" else 0,
            self.reward_samples,
            earn,
        )

    def _mined(self, context: Context) -> Found:
        game, role = context.game, context.role
        # An attacker's teacher knows the format, and not what gets past this defender.
        if not self.mining or self._is_dense(context.settings.env, game, role):
            return []
        if not has_teacher(game, role):
            return []
        miner, lineup = Miner(context, self.mining), self._lineup(context, self.rollout_policy)
        mined = miner.mine(context.model(context.role), derive_seed(context.seed, "mining"))
        miner.keep_archive()
        return [(failure.position, lineup) for failure in mined.worst[: self.rows]]

    def _kinds(self, context: Context, positions: Sequence[Position]) -> list[str]:
        if self.spread_by == "scenario":
            return [position.setup.scenario for position in positions]
        views = [Episode(context.game, position).view() for position in positions]
        right = best_script(context.game, context.role).act(views)
        return [view.turn.legal.kind(move) for view, move in zip(views, right, strict=True)]

    def _weighted(self, weight: float, score: Score, moves: Moves) -> list[float | None]:
        clip = self.clip or math.inf
        # In this order of arguments a NaN stays one, for the trainer to refuse.
        return [None if v is None else max(min(weight * v, clip), -clip) for v in score(moves)]

    def _play_out(
        self,
        context: Context,
        positions: Sequence[Position],
        lineups: Sequence[Lineup],
        moves: Moves,
    ) -> list[Episode]:
        played: dict[tuple[int, str], Episode] = {}
        for lineup in {id(lineup): lineup for lineup in lineups}.values():
            part = [(row, move) for row, move in moves if lineups[row] is lineup]
            tries = [(positions[row], move) for row, move in part]
            episodes = lookahead.play_out(
                context.game,
                context.role,
                tries,
                lineup,
                self.lookahead,
                self.lookahead_ticks,
                self.credit == "episode",
            )
            played.update(zip(part, episodes, strict=True))
        counts = context.counts
        counts["tried"] += len(moves)
        earned = {
            (row, episode.reward(context.role, len(positions[row].moves), self.discount))
            for (row, _), episode in played.items()
        }
        counts["telling"] += len(earned) - len({row for row, _ in earned})
        if lost := [played[tried].lost for tried in moves if played[tried].lost]:
            counts["unscored"] += len(lost)
            if counts["unscored"] > self.max_unscored * max(counts["tried"], MIN_TRIED):
                raise PassingFault(
                    f"{counts['unscored']} of {counts['tried']} moves could not be scored, which "
                    f"is more than this phase's max_unscored allows. {lost[-1]}"
                )
        return [played[tried] for tried in moves]

    def _validate(self, context: Context, step: int) -> dict[str, float]:
        """How the adapter in training fares against the phase's opponent."""
        if not self.validate_every or step % self.validate_every:
            return {}
        game, role = context.game, context.role
        setups = make_setups(game, "validation", self.validate_episodes, context.settings.seed)
        with context.in_training() as policy:
            lineup = {**context.opponents(), role: policy}
            rows = Match(role, "", "").rows(game, context.play(setups, lineup))
        return {f"validation/{row.metric}": row.value for row in rows if row.n}

    def _lineup(self, context: Context, name: str) -> Lineup:
        if name != LEARNER:
            return context.against_opponent(context.script(name))
        learner = context.model(context.role)
        explores = self.credit == "episode"
        return context.against_opponent(lookahead.Sampling(learner) if explores else learner)
