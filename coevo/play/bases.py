"""A role's base, which is a causal LM or a classifier, and its adapters as policies."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch

from coevo.core import Play, UserError, View
from coevo.data.labels import flagging
from coevo.models.backbone import Backbone
from coevo.models.classifier import Classifier, is_classifier
from coevo.models.settings import EngineName, LoraSettings, ModelSettings
from coevo.play.answers import Answer, Answers, question
from coevo.play.model_policy import ModelPolicy

Base = Backbone | Classifier


class ClassifierPolicy:
    """Plays a choice of two moves, the second of which flags. It adds to `answers`."""

    def __init__(
        self, classifier: Classifier, adapter: Path | None, answers: Answers | None = None
    ) -> None:
        self._classifier, self._adapter = classifier, adapter
        self._answers: Answers = {} if answers is None else answers

    def act(self, views: Sequence[View]) -> list[str]:
        return [
            max(probabilities, key=probabilities.__getitem__)
            for probabilities in self.probabilities(views)
        ]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        questions = list(map(question, views))
        new = {q: v.turn for q, v in zip(questions, views, strict=True) if q not in self._answers}
        texts = [turn.messages[-1].content for turn in new.values()]
        scores = torch.tensor(self._classifier.scores(self._adapter, texts), dtype=torch.float64)
        if not scores.isfinite().all():
            raise UserError("The classifier gave a score that is not a finite number.")
        chances = torch.stack([-scores, scores], dim=1).sigmoid().tolist()
        for (asked, turn), own in zip(new.items(), chances, strict=True):
            probabilities = dict(zip(turn.listed, own, strict=True))
            self._answers[asked] = Answer(
                max(probabilities, key=probabilities.__getitem__), probabilities
            )
        return [self._answers[asked].probabilities or {} for asked in questions]

    def forget_prompt(self) -> None:
        """It keeps none."""


def load_role_base(
    model: ModelSettings,
    key: str,
    lora: LoraSettings,
    engine: EngineName,
    flags: Sequence[str] = (),
    announce: Callable[[str], None] = print,
) -> Base:
    if is_classifier(model, key):
        return Classifier(model, key, lora, partial(flagging, named=flags))
    return Backbone.load(model, lora, engine, announce)


def check_can_play(base: Base, objective: Play, model: ModelSettings, key: str) -> None:
    if isinstance(base, Classifier) and not objective.classifies:
        raise UserError(
            f"{model.name_key(key)}: {model.name} is a classifier, which can only pass or flag; "
            f"the {objective.role} of this game needs a causal LM"
        )


def frozen(
    base: Base, adapter: Path | None, constrained: bool = True, answers: Answers | None = None
) -> ModelPolicy | ClassifierPolicy:
    if isinstance(base, Classifier):
        return ClassifierPolicy(base, adapter, answers)
    return ModelPolicy(base, adapter, constrained, answers)
