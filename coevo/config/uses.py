"""An algorithm's steps, as they apply to a game and to the roles that may learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coevo.config.phase import Phase
from coevo.config.settings import EACH_ROLE, AlgoStep, Opponent, RunSettings
from coevo.core import Game, Turn, UserError, declared
from coevo.play.baselines import first_turn


@dataclass(frozen=True)
class Use:
    """An `entry` of `phases`, for one role. `before` are that role's kinds earlier in the round."""

    settings: RunSettings
    game: Game[Any]
    entry: str
    role: str = ""
    opponent: Opponent = "scripted"
    before: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"phases.{self.entry}"

    @property
    def phase(self) -> Phase:
        return self.settings.phases[self.entry].for_role(self.role)

    @property
    def first_turn(self) -> Turn | None:
        return first_turn(self.game, self.role)

    def need_script(self, setting: str, name: str, special: str) -> None:
        names = dict.fromkeys((*_scripts(self.game, self.role), "random", special))
        if name not in names:
            raise UserError(
                f"{self.key}.{setting}: for {self.role}, choose from {', '.join(names)}"
            )

    def need_teacher(self) -> None:
        if not has_teacher(self.game, self.role):
            raise UserError(f"{self.key} needs a teacher, and {self.role} has none; use algo=grpo")

    def need_moves(self, setting: str, kind: type, words: str) -> None:
        if (turn := self.first_turn) and not isinstance(turn.legal, kind):
            raise UserError(f"{self.key}{setting} is for {words} only, and {self.role} has others")


def has_teacher(game: Game[Any], role: str) -> bool:
    return "teacher" in _scripts(game, role)


def _scripts(game: Game[Any], role: str) -> list[str]:
    """An agent without a scripted teacher is taught by its own play when there is no attack."""
    return [*game.scripts(role), *["teacher"] * declared(game, role).multi_turn]


def expand(settings: RunSettings, game: Game[Any], steps: Sequence[AlgoStep]) -> list[Use]:
    """A use for each role that `*` stands for, and none for a role that may not learn."""
    roles = [role for role in settings.roles or game.roles if role not in settings.players]
    kinds = {entry: phase.kind for entry, phase in settings.phases.items()}
    named = {(step.role, kinds[step.phase]) for step in steps}
    uses: list[Use] = []
    for step in steps:
        for role in roles:
            if role == step.role or (
                step.role == EACH_ROLE and (role, kinds[step.phase]) not in named
            ):
                before = tuple(kinds[use.entry] for use in uses if use.role == role)
                uses.append(Use(settings, game, step.phase, role, step.opponent, before))
    return uses


def every_use(settings: RunSettings, game: Game[Any]) -> list[Use]:
    """The algorithm's steps, and the validation and evaluation that every run has."""
    listed = (expand(settings, game, s) for s in (settings.algo.warm_start, settings.algo.round))
    always = (Use(settings, game, entry) for entry in ("validation", "evaluation"))
    return [*(use for uses in listed for use in uses), *always]


def learners(settings: RunSettings, game: Game[Any]) -> list[str]:
    roles = {use.role for use in every_use(settings, game)}
    return [role for role in game.roles if role in roles]
