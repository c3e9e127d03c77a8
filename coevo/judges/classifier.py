"""A judge that is a text classifier, fitted on labelled training items and mined failures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, PositiveInt

from coevo.core import Case, Game, Judged, UserError
from coevo.judges.judge import Grader, Judge, Labelled

FOLDS = 3


class ClassifierJudge(Judge):
    name: Literal["classifier"]
    weight: float = Field(0.2, ge=0, le=1)
    episodes: PositiveInt = 1500
    """The scripted episodes on which the classifier is fitted."""

    def grader(self, labelled: Labelled) -> Grader | None:
        return Classifier(cases).score if (cases := labelled(self.episodes)) else None

    def check(self, game: Game[Any]) -> None:
        if not isinstance(game, Judged):
            raise UserError(
                "judge: the game has no `case` method to fit a classifier on; "
                "use judge=none or judge=llm"
            )


class Classifier:
    """TF-IDF with logistic regression. A move's score is the probability of the label it claims.

    It is calibrated on held-out folds: left as it is, the regression is so unsure of itself that
    it would trip the canary while always being right.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        # These take seconds to import, which a refused command should not wait for.
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline, make_union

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
