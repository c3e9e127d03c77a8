"""A role's first adapter, from a script's play. A user's defender may already know better."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean
from typing import Literal

from coevo.core import Policy, check_known, derive_seed
from coevo.phases.comparing import Effort, Standing, clearly_above, rewards_of, standing
from coevo.phases.evaluation import EvaluationPhase
from coevo.pipeline import (
    Context,
    Example,
    Outcome,
    Phase,
    TrainSettings,
    Use,
    demonstrations,
    imitate,
)
from coevo.play.baselines import baselines, best_script
from coevo.runs.results import ADAPTER, latest_adapters
from coevo.training.settings import Optimizer

FORMAT_ONLY = "format"
# A defender plays the game if, in so many episodes, it gets this far from blind play to a teacher.
PLAYING_EPISODES, PLAYING_SHARE = 24, 1 / 3


class WarmStartPhase(TrainSettings, Phase):
    kind: Literal["warm_start"]
    optimizer: Optimizer = "muon"
    teach: str = "teacher"
    """The script to imitate. `format` shows every legal move alike, and so teaches no answer."""
    scenario: str | None = None
    """If set, the only scenario that the warm start plays."""

    def run(self, context: Context) -> Outcome:
        role = context.role
        untouched = context.is_given(role) and role not in latest_adapters(context.done)
        if role != context.settings.env.defender or not untouched:
            return self._teach(context)
        plays, evidence = _plays(context)
        if plays:
            return self._on_trial(context, f"Your {role} already plays the game ({evidence})")
        note = f"Your {role} does not play the game yet ({evidence}), so it got a warm start."
        return replace(self._teach(context), note=note)

    def _teach(self, context: Context, at_end: Callable[[Policy], None] | None = None) -> Outcome:
        if self.teach == FORMAT_ONLY:
            moves = _every_move(context, self.rows)
            return imitate(context, self, moves, mixed=False, at_end=at_end)
        shown = demonstrations(context, self.rows, context.seed, self.teach, scenario=self.scenario)
        return imitate(context, self, shown, at_end=at_end)

    def _on_trial(self, context: Context, finding: str) -> Outcome:
        """A warm start can undo earlier hardening, or teach an ordinary guard the game's disguises.
        Only a search can tell the two cases apart, so the result must beat what was given.
        """
        role, effort, kept = context.role, _effort(context), context.out / "given"
        with context.base().training(context.adapter(role), context.seed):
            context.base().save(kept)
        before = standing(context, context.frozen(role, kept), effort)
        after: list[Standing] = []
        outcome = self._teach(context, lambda ours: after.append(standing(context, ours, effort)))
        figures = (
            f"{before.score.what} on validation, at the start: {before.score}; "
            f"after the warm start: {after[0].score}"
        )
        if after[0].beats(before):
            shutil.rmtree(kept)
            verdict = "but the warm start is clearly better, and is used"
        else:
            shutil.rmtree(context.out / ADAPTER)
            kept.rename(context.out / ADAPTER)
            verdict = "and keeps its weights, as the warm start is not clearly better"
        return replace(outcome, note=f"{finding}, {verdict}. {figures}.")

    def check(self, use: Use) -> None:
        use.need_script("teach", self.teach, FORMAT_ONLY)
        if self.scenario:
            trained = [scenario.name for scenario in use.game.scenarios if scenario.trained]
            check_known(f"{use.key}: the game", "trained scenario", self.scenario, trained)

    @property
    def work(self) -> float:
        # With every move, many rows share each prompt.
        return (0.5 if self.teach == FORMAT_ONLY else 2.5) * self.rows


def _plays(context: Context) -> tuple[bool, str]:
    """Whether the role earns clearly more than blind play does, with the figures."""
    game, role = context.game, context.role
    scripts = baselines(game, role, context.settings.seed, context.world)
    policies = context.model(role), best_script(game, role), scripts["random"], scripts["constant"]
    own, teacher, *blind = (rewards_of(context, policy, PLAYING_EPISODES) for policy in policies)
    earned, top = fmean(own.values()), fmean(teacher.values())
    floor = max(fmean(rewards.values()) for rewards in blind)
    far = earned - floor >= PLAYING_SHARE * (top - floor)
    evidence = f"on validation it earns {earned:.2f}, and random or constant moves {floor:.2f}"
    return far and all(clearly_above(own, rewards) for rewards in blind), evidence


def _effort(context: Context) -> Effort:
    evaluation = context.settings.phases["evaluation"]
    if isinstance(evaluation, EvaluationPhase):
        return evaluation.comparison(context.role)
    return Effort.of(PLAYING_EPISODES, None)


def _every_move(context: Context, count: int) -> list[Example]:
    """At positions that random play reaches. Side by side, a position's moves share its prompt."""
    examples: list[Example] = []
    while len(examples) < count:
        seed = derive_seed(context.seed, len(examples))
        for played in demonstrations(context, 16, seed, "random"):
            moves = context.turn(played.position).listed or (played.move,)
            examples += [Example(played.position, move) for move in moves]
    return examples[:count]
