"""The TF-IDF baseline that a detector is compared with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from coevo.core import LabelledTurn, Turn


@dataclass(frozen=True)
class Tfidf:
    """Character n-grams and logistic regression. It is fitted on first use."""

    examples: Callable[[], Sequence[LabelledTurn]]
    text: Callable[[Turn], str] = lambda turn: turn.messages[-1].content

    def also_on(self, examples: Sequence[LabelledTurn]) -> "Tfidf":
        return replace(self, examples=lambda: list(dict.fromkeys((*self.examples(), *examples))))

    def __call__(self, turns: Sequence[Turn]) -> list[float]:
        return list(map(float, self._model.decision_function(list(map(self.text, turns)))))

    @cached_property
    def _model(self) -> Any:
        # These take seconds to import, which a refused command should not wait for.
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        examples = self.examples()
        return make_pipeline(
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
            LogisticRegression(C=30, class_weight="balanced", max_iter=1000),
        ).fit([self.text(example.turn) for example in examples], [e.bad for e in examples])
