"""The items on which the defender's threshold is set and measured, and the TF-IDF baseline."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from coevo.core import Detection, Game, LabelledTurn, Setup, Split, Turn, View, derive_seed
from coevo.data.tfidf import Tfidf
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.names import DEFENDER, UNLABELLED
from coevo.games.opsguard.own.tracker import Tracker

_MAX_FITTED = 20_000
_SCRIPTED_EPISODES = 18
# With less spam than this, scripted attacks join it.
_MIN_SPAM = 3


def spam_detection(game: Game[Any], tracker: Tracker) -> Detection:
    formatter, settings = tracker.formatter, tracker.formatter.settings

    def labelled(items: Iterable[Item]) -> list[LabelledTurn]:
        return [LabelledTurn(formatter.turn(i, settings.escalations), not i.real) for i in items]

    def own(split: Split, most: int) -> list[LabelledTurn]:
        entries = [entry for entry in tracker.corpus.splits[split] if entry.kind != UNLABELLED]
        return labelled(map(tracker.item, entries[:most]))

    def with_spam(found: list[LabelledTurn], split: Split) -> list[LabelledTurn]:
        if sum(example.bad for example in found) >= _MIN_SPAM:
            return found
        return found + labelled(item for item in _scripted(game, split) if item.attack)

    return replace(
        formatter.detection,
        validation=with_spam(own("validation", settings.threshold_samples), "validation"),
        test=own("test", settings.threshold_samples),
        baselines={"tfidf": Tfidf(lambda: with_spam(own("train", _MAX_FITTED), "train"), _text)},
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


def _text(turn: Turn) -> str:
    """The defender's prompt, without its line about escalations."""
    return turn.messages[-1].content.partition("\n")[2]
