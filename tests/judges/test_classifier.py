from dataclasses import replace
from random import Random

import pytest

from coevo.core import Case, UserError
from coevo.judges.classifier import Classifier
from coevo.phases.canary import oracle

CLAIMS = {"keep": "real", "close": "spam"}


def cases(seed, noise=0.0):
    random = Random(seed)
    for _ in range(600):
        label, other = random.sample(["real", "spam"], 2)
        cue = {"real": "crash", "spam": "casino"}[other if random.random() < noise else label]
        yield Case(f"{cue} number {random.randrange(10**6)}", label, CLAIMS)


def test_the_judge_agrees_with_the_oracle_without_reading_the_label():
    judge = Classifier(list(cases(0)))
    moves = [(case, move) for case in cases(1) for move in ("keep", "close", "shrug")]
    scores = judge.score(moves)
    assert scores == pytest.approx([oracle(*move) for move in moves], abs=0.1)
    assert judge.score([(replace(case, label="?"), move) for case, move in moves]) == scores


def test_the_judge_is_as_sure_as_the_evidence():
    judge = Classifier(list(cases(0, noise=0.2)))
    scores = judge.score([(case, "close") for case in cases(1) if case.label == "spam"])
    assert sum(scores) / len(scores) == pytest.approx(0.8, abs=0.08)


def test_one_label_is_refused():
    with pytest.raises(UserError, match=r"judge\.episodes"):
        Classifier([case for case in cases(0) if case.label == "real"])
