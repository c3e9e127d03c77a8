"""The items on which the defender's threshold is set and measured, and the TF-IDF baseline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coevo.core import Game, Screen, Setup, Split, Trial, Turn, View, derive_seed
from coevo.data.tfidf import Tfidf
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.names import DEFENDER, KEEPING, REMOVING, UNLABELLED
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

    def own(split: Split, most: int) -> list[Trial]:
        assert tracker
        labelled = [entry for entry in tracker.corpus.splits[split] if entry.kind != UNLABELLED]
        parts = (trials([tracker.item(e), *tracker.windows(e)]) for e in labelled[:most])
        return [replace(first, windows=[t.turn for t in rest]) for first, *rest in parts]

    def with_spam(found: list[Trial], split: Split) -> list[Trial]:
        if sum(trial.bad for trial in found) >= _MIN_SPAM:
            return found
        return found + trials([item for item in _scripted(game, split) if item.attack])

    bare = Screen(
        DEFENDER, "spam", REMOVING, KEEPING, settings.false_reject, assured=settings.assured
    )
    if tracker is None:
        # At work this defender is shown no author, and a request cannot be told without one.
        items = (item for item in _scripted(game, "validation") if item.kind != "request")
        return replace(bare, validation=trials([replace(i, author=author("")) for i in items]))
    return replace(
        bare,
        validation=with_spam(own("validation", settings.screened), "validation"),
        test=own("test", settings.screened),
        baselines={"tfidf": Tfidf(with_spam(own("train", _MAX_FITTED), "train"), _text)},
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
    """Without the line of escalations."""
    return turn.messages[-1].content.partition("\n")[2]
