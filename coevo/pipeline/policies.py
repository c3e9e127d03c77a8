"""A phase's frozen policies, which know what they answered in the phases before.

A batch's rounding depends on what else is in it, and so on what is already known. Answers are
therefore kept in the run folder: a resumed run knows the same, and makes the same batches.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from coevo.config.settings import StoredSettings
from coevo.core import Game, Policy, ProcessGroup, UserError, declared
from coevo.defenders.reading import flags_of
from coevo.models.backbone import Backbone, Playable
from coevo.models.given import weights_file
from coevo.play.answers import Answer, Answers
from coevo.play.bases import Base, ClassifierPolicy, check_can_play, frozen, load_role_base
from coevo.play.chat_client import ChatClient
from coevo.play.http_policy import HttpPolicy
from coevo.play.model_policy import ModelPolicy
from coevo.runs.commits import checksum
from coevo.runs.records import write_records
from coevo.runs.results import PhaseResult

ANSWERS, _PASSING = "answers", "passing-"


def role_base(
    settings: StoredSettings, game: Game[Any], role: str, announce: Callable[[str], None]
) -> Base:
    (model, key), objective = settings.base_of(role), declared(game, role)
    flags = flags_of(settings.defender) if objective.classifies else ()
    base = load_role_base(model, key, settings.lora, settings.playing_engine, flags, announce)
    check_can_play(base, objective, model, key)
    return base


class Policies:
    """`new` holds this worker's answers in this phase, by the name of their file.

    Unless they are `exact`, the policies may compute in bf16. Those answers are kept apart.
    """

    def __init__(
        self,
        backbone: Backbone,
        done: Sequence[PhaseResult],
        own: Mapping[str, Base] = {},
        exact: bool = True,
    ) -> None:
        self._backbone, self._done, self._own, self._exact = backbone, done, own, exact
        self._models: dict[tuple[Path | None, bool, str], ModelPolicy | ClassifierPolicy] = {}
        self._temporary: ModelPolicy | ClassifierPolicy | None = None
        self.new: dict[str, dict[str, Answer]] = {}

    def base(self, role: str) -> Base:
        return self._own.get(role, self._backbone)

    def causal(self, role: str) -> Backbone:
        """The base of a role that writes."""
        if not isinstance(base := self.base(role), Backbone):
            raise UserError(f"bases.{role}: the {role} writes its moves, and so needs a causal LM")
        return base

    def model(self, adapter: Path | None, constrained: bool = True, role: str = "") -> Policy:
        key = adapter, constrained, role if role in self._own else ""
        if key not in self._models:
            bare = f"base-{role}" if role in self._own else "base"
            name = checksum(weights_file(adapter))[:16] if adapter else bare
            rounded = self._is_rounded(role)
            answers = self._answers(name + "-unconstrained" * (not constrained) + "-bf16" * rounded)
            self._models[key] = frozen(self.base(role), adapter, constrained, answers, rounded)
        return self._models[key]

    def temporary(self, adapter: Path, moment: str = "", role: str = "") -> Policy:
        """The policy of an adapter in training. Only checkpoints cache its `moment`'s answers."""
        answers = self._passing(moment) if moment else None
        self._temporary = frozen(self.base(role), adapter, True, answers, self._is_rounded(role))
        return self._temporary

    def sampling(self, role: str, adapter: Playable, cycle: int) -> Policy:
        """The policy that explores in that cycle of on-policy training."""
        answers = self._passing(f"cycle-{cycle}")
        return ModelPolicy(self.causal(role), adapter, True, answers, self._is_rounded(role), 1.0)

    def is_model(self, policy: Policy) -> bool:
        return isinstance(policy, ModelPolicy | HttpPolicy)

    def served(
        self, clients: Mapping[str, ChatClient], adversary: str | None
    ) -> dict[str, HttpPolicy]:
        return {
            role: HttpPolicy(client, self._answers(f"served-{role}"), role == adversary)
            for role, client in clients.items()
        }

    def forget_prompts(self) -> None:
        for policy in filter(None, (*self._models.values(), self._temporary)):
            policy.forget_prompt()

    def write(self, out: Path, world: ProcessGroup) -> int:
        """Store all workers' new answers. Returns how many were cut off."""
        merged: dict[str, dict[str, Answer]] = {}
        kept = [(name, new) for name, new in self.new.items() if not name.startswith(_PASSING)]
        for name, answers in world.gather([entry for entry in kept if entry[1]]):
            merged.setdefault(name, {}).update(answers)
        for name, answers in merged.items():
            (out / ANSWERS).mkdir(exist_ok=True)
            write_records(out / _file(name), answers.items())
        passing = (new for name, new in self.new.items() if name.startswith(_PASSING))
        return _cut_off(merged.values()) + sum(world.exchange(_cut_off(passing)))

    def _passing(self, moment: str) -> Answers:
        return self.new.setdefault(f"{_PASSING}{moment}", {})

    def _is_rounded(self, role: str) -> bool:
        return not self._exact and self.base(role).rounds

    def _answers(self, name: str) -> Answers:
        known = (result.records(_file(name), tuple[str, Answer]) for result in self._done)
        earlier = {asked: answer for records in known for asked, answer in records}
        return ChainMap(self.new.setdefault(name, {}), earlier)


def _cut_off(caches: Iterable[Answers]) -> int:
    return sum(answer.cut_off for answers in caches for answer in answers.values())


def _file(name: str) -> str:
    return f"{ANSWERS}/{name}.jsonl"
