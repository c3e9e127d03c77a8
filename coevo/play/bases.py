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
from coevo.play.answers import Answer, Answers, cached
from coevo.play.model_policy import ModelPolicy

Base = Backbone | Classifier


class ClassifierPolicy:
    """Plays a choice of two moves, the second of which flags. It caches in `answers`.

    One that is `rounded` may compute in bf16.
    """

    def __init__(
        self,
        classifier: Classifier,
        adapter: Path | None,
        answers: Answers | None = None,
        rounded: bool = False,
    ) -> None:
        self._classifier, self._adapter, self._rounded = classifier, adapter, rounded
        self._answers: Answers = {} if answers is None else answers

    def act(self, views: Sequence[View]) -> list[str]:
        return [answer.move for answer in cached(self._answers, views, self._ask)]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        return [answer.probabilities or {} for answer in cached(self._answers, views, self._ask)]

    def knows(self, script: str) -> bool:
        return script in self._classifier.scripts

    def fits(self, text: str) -> bool:
        return self._classifier.fits(text)

    def _ask(self, views: Sequence[View]) -> list[Answer]:
        texts = [view.turn.messages[-1].content for view in views]
        log_odds = self._classifier.scores(self._adapter, texts, self._rounded)
        scores = torch.tensor(log_odds, dtype=torch.float64)
        if not scores.isfinite().all():
            raise UserError("The classifier gave a score that is not a finite number.")
        pairs = torch.stack([-scores, scores], dim=1).sigmoid().tolist()
        by_move = (
            dict(zip(v.turn.listed, p, strict=True)) for v, p in zip(views, pairs, strict=True)
        )
        return [Answer(max(own, key=own.__getitem__), own) for own in by_move]

    def forget_prompt(self) -> None:
        """Nothing to do: a classifier has no KV cache."""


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
    base: Base,
    adapter: Path | None,
    constrained: bool = True,
    answers: Answers | None = None,
    rounded: bool = False,
) -> ModelPolicy | ClassifierPolicy:
    if isinstance(base, Classifier):
        return ClassifierPolicy(base, adapter, answers, rounded)
    return ModelPolicy(base, adapter, constrained, answers, rounded)
