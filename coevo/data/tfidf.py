"""The baseline of a role that screens text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from coevo.core import Trial, Turn


@dataclass(frozen=True)
class Tfidf:
    """Character n-grams and logistic regression. It is fitted when it is first asked."""

    trials: Sequence[Trial]
    text: Callable[[Turn], str] = lambda turn: turn.messages[-1].content

    def also_on(self, trials: Sequence[Trial]) -> "Tfidf":
        return replace(self, trials=list(dict.fromkeys((*self.trials, *trials))))

    def __call__(self, turns: Sequence[Turn]) -> list[float]:
        return list(map(float, self._model.decision_function(list(map(self.text, turns)))))

    @cached_property
    def _model(self) -> Any:
        # These take seconds to import, which a refused command should not wait for.
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        return make_pipeline(
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
            LogisticRegression(C=30, class_weight="balanced", max_iter=1000),
        ).fit([self.text(trial.turn) for trial in self.trials], [t.bad for t in self.trials])
