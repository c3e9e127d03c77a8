"""A phase's frozen policies, which know what they answered in the phases before.

A batch's rounding depends on what else is in it, and so on what is already known. Answers are
therefore kept in the run folder: a resumed run knows the same, and makes the same batches.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path

from coevo.core import Policy, World
from coevo.models.backbone import Backbone
from coevo.models.given import weights_file
from coevo.play.answers import Answer, Answers
from coevo.play.chat_client import ChatClient
from coevo.play.http_policy import HttpPolicy
from coevo.play.model_policy import ModelPolicy
from coevo.runs.commits import checksum
from coevo.runs.records import write_records
from coevo.runs.results import PhaseResult

ANSWERS, _PASSING = "answers", "passing-"


class Policies:
    """`new` holds this worker's answers in this phase, by the name of their file."""

    def __init__(self, backbone: Backbone, done: Sequence[PhaseResult]) -> None:
        self._backbone, self._done = backbone, done
        self._models: dict[tuple[Path | None, bool], ModelPolicy] = {}
        self.new: dict[str, dict[str, Answer]] = {}

    def model(self, adapter: Path | None, constrained: bool = True) -> ModelPolicy:
        if (adapter, constrained) not in self._models:
            name = checksum(weights_file(adapter))[:16] if adapter else "base"
            answers = self._answers(name if constrained else f"{name}-unconstrained")
            policy = ModelPolicy(self._backbone, adapter, constrained, answers)
            self._models[adapter, constrained] = policy
        return self._models[adapter, constrained]

    def passing(self, adapter: Path, moment: str = "") -> ModelPolicy:
        """Of an adapter that is not kept. Only checkpoints keep the answers of its `moment`."""
        answers = self.new.setdefault(f"{_PASSING}{moment}", {}) if moment else None
        return ModelPolicy(self._backbone, adapter, answers=answers)

    def is_model(self, policy: Policy) -> bool:
        return isinstance(policy, ModelPolicy | HttpPolicy)

    def served(self, clients: Mapping[str, ChatClient]) -> dict[str, HttpPolicy]:
        return {
            role: HttpPolicy(client, self._answers(f"served-{role}"))
            for role, client in clients.items()
        }

    def forget_prompts(self) -> None:
        for policy in self._models.values():
            policy.forget_prompt()

    def write(self, out: Path, world: World) -> int:
        """Keep all workers' new answers. Returns how many were cut off."""
        merged: dict[str, dict[str, Answer]] = {}
        kept = [(name, new) for name, new in self.new.items() if not name.startswith(_PASSING)]
        for name, answers in world.gather([entry for entry in kept if entry[1]]):
            merged.setdefault(name, {}).update(answers)
        for name, answers in merged.items():
            (out / ANSWERS).mkdir(exist_ok=True)
            write_records(out / _file(name), answers.items())
        return sum(answer.cut_off for answers in merged.values() for answer in answers.values())

    def _answers(self, name: str) -> Answers:
        known = (result.records(_file(name), tuple[str, Answer]) for result in self._done)
        earlier = {asked: answer for records in known for asked, answer in records}
        return ChainMap(self.new.setdefault(name, {}), earlier)


def _file(name: str) -> str:
    return f"{ANSWERS}/{name}.jsonl"
