"""The items on which the defender's threshold is set and measured, and the TF-IDF baseline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coevo.core import Game, Screen, Setup, Split, Trial, Turn, View, derive_seed
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.names import DEFENDER, KEEPING, OWN_SPAM, REMOVING, UNLABELLED
from coevo.games.opsguard.own.formatting import author
from coevo.games.opsguard.own.tracker import Tracker
from coevo.games.opsguard.prompts import defender_turn
from coevo.games.opsguard.settings import OpsGuardSettings

_MAX_FITTED = 20_000
_SCRIPTED_EPISODES = 18
# With less spam than this, scripted attacks join it.
_MIN_SPAM = 3


def screen(game: Game[Any], settings: OpsGuardSettings, tracker: Tracker | None) -> Screen:
    def trials(items: Sequence[Item]) -> list[Trial]:
        return [Trial(defender_turn(item, settings.escalations), not item.real) for item in items]

    def own(split: Split, most: int) -> list[Item]:
        assert tracker
        labelled = [entry for entry in tracker.corpus.splits[split] if entry.kind != UNLABELLED]
        return [tracker.item(entry) for entry in labelled[:most]]

    def with_spam(items: list[Item], split: Split) -> list[Trial]:
        if sum(item.kind == OWN_SPAM for item in items) < _MIN_SPAM:
            items = items + [item for item in _scripted(game, split) if item.attack]
        return trials(items)

    bare = Screen(DEFENDER, "spam", REMOVING, KEEPING, settings.false_reject)
    if tracker is None:
        # At work this defender is shown no author, and a request cannot be told without one.
        items = (item for item in _scripted(game, "validation") if item.kind != "request")
        return replace(bare, validation=trials([replace(i, author=author("")) for i in items]))
    return replace(
        bare,
        validation=with_spam(own("validation", settings.screened), "validation"),
        test=trials(own("test", settings.screened)),
        baselines={"tfidf": _Tfidf(with_spam(own("train", _MAX_FITTED), "train"))},
    )


def _scripted(game: Game[Any], split: Split) -> list[Item]:
    """What the defender meets when the teachers play."""
    trained = [scenario.name for scenario in game.scenarios if scenario.trained]
    items = []
    for index in range(_SCRIPTED_EPISODES):
        setup = Setup(trained[index % len(trained)], derive_seed("screen", index), split)
        state = game.start(setup)
        while turn := game.turn(state):
            items += [state.item] * (turn.role == DEFENDER)
            view = View(state, turn, derive_seed(setup, state.index))
            state = game.play(state, game.scripts(turn.role)["teacher"].act([view])[0]).state
    return items


class _Tfidf:
    """Character n-grams and logistic regression, on the text that the defender is shown."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        # These take seconds to import, which a refused command should not wait for.
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        self._trials = trials
        self._model = make_pipeline(
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
            LogisticRegression(C=30, class_weight="balanced", max_iter=1000),
        ).fit([_text(trial.turn) for trial in trials], [trial.bad for trial in trials])

    def also_on(self, trials: Sequence[Trial]) -> "_Tfidf":
        return _Tfidf(list(dict.fromkeys((*self._trials, *trials))))

    def __call__(self, turns: Sequence[Turn]) -> list[float]:
        return list(map(float, self._model.decision_function([_text(turn) for turn in turns])))


def _text(turn: Turn) -> str:
    """Without the line of escalations."""
    return turn.messages[-1].content.partition("\n")[2]
