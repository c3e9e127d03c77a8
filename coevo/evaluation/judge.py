"""The judge, which scores a move without the hidden label, and the oracle, which has it."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from coevo.core import Case, UserError

FOLDS = 3


class Judge(Protocol):
    def score(self, moves: Sequence[tuple[Case, str]]) -> Sequence[float | None]:
        """A score in [0, 1] for each move, or None where the judgement failed."""
        ...


def oracle(case: Case, move: str) -> float:
    return float(case.claims.get(move) == case.label)


class ClassifierJudge:
    """TF-IDF with logistic regression. A move's score is the probability of the label it claims.

    It is calibrated on held-out folds: left as it is, the regression is so unsure of itself that
    it would trip the canary while always being right.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        labels = {case.text: case.label for case in cases}
        counts = Counter(labels.values())
        if len(counts) < 2 or min(counts.values()) < FOLDS:
            raise UserError(
                f"judge.episodes: the judge needs {FOLDS} different items of each of two or more "
                f"labels, and got {dict(counts)}; raise it, or use judge=none"
            )
        regression = make_pipeline(
            make_union(
                TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
                TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True),
            ),
            LogisticRegression(C=30, max_iter=500),
        )
        # The vocabulary is fitted inside the folds too, or held-out items would not look new.
        self._classifier = CalibratedClassifierCV(regression, cv=FOLDS)
        self._classifier.fit(list(labels), list(labels.values()))

    def score(self, moves: Sequence[tuple[Case, str]]) -> list[float]:
        texts = list(dict.fromkeys(case.text for case, _ in moves))
        if not texts:
            return []
        beliefs = {
            text: dict(zip(self._classifier.classes_, row, strict=True))
            for text, row in zip(texts, self._classifier.predict_proba(texts), strict=True)
        }
        return [float(beliefs[case.text].get(case.claims.get(move), 0.0)) for case, move in moves]
