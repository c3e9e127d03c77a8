"""A frozen adapter as a policy."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from coevo.core import Choice, FreeText, JsonMove, Turn, View
from coevo.models.backbone import Backbone
from coevo.models.engine import Continuation, Request
from coevo.models.walk import Prefix
from coevo.play.choices import ChoiceTrie, Preference


class ModelPolicy:
    """Samples free text. Decodes other moves greedily, among legal tokens if `constrained`.

    Answers are remembered, so a prompt met again, against any opponent, costs nothing.
    """

    def __init__(self, backbone: Backbone, adapter: Path | None, constrained: bool = True) -> None:
        self._backbone = backbone
        self._adapter = adapter
        self._constrained = constrained
        self._recent: list[Prefix] = []
        self._preferences: dict[Turn, Preference] = {}
        self._written: dict[tuple[Turn, int | None], str] = {}

    def act(self, views: Sequence[View]) -> list[str]:
        self._weigh([view.turn for view in views if self._chooses(view)])
        self._write([_key(view) for view in views if not self._chooses(view)])
        return [
            self._preferences[view.turn].best if self._chooses(view) else self._written[_key(view)]
            for view in views
        ]

    def odds(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """The probability of each move of a choice. Other turns get their one move."""
        return [
            self._preferences[view.turn].odds if self._chooses(view) else {move: 1.0}
            for view, move in zip(views, self.act(views), strict=True)
        ]

    def _chooses(self, view: View) -> bool:
        return self._constrained and isinstance(view.turn.legal, Choice)

    def _weigh(self, turns: Sequence[Turn]) -> None:
        chat = self._backbone.chat
        tries = {
            turn: ChoiceTrie({option: chat.completion(option) for option in turn.legal.options})
            for turn in turns
            if isinstance(turn.legal, Choice) and turn not in self._preferences
        }
        if not tries:
            return
        continuations = []
        for turn, trie in tries.items():
            prompt = chat.prompt(turn.messages)
            continuations += [Continuation(prompt, stem) for stem in trie.stems.values()]
        with self._backbone.playing(self._adapter, self._recent) as engine:
            scores = iter(engine.score(continuations))
        for turn, trie in tries.items():
            self._preferences[turn] = trie.read([next(scores).tolist() for _ in trie.stems])

    def _write(self, keys: Sequence[tuple[Turn, int | None]]) -> None:
        chat = self._backbone.chat
        new = [key for key in dict.fromkeys(keys) if key not in self._written]
        if not new:
            return
        requests = [self._request(turn, seed) for turn, seed in new]
        with self._backbone.playing(self._adapter, self._recent) as engine:
            self._written.update(zip(new, map(chat.move, engine.generate(requests)), strict=True))

    def _request(self, turn: Turn, seed: int | None) -> Request:
        chat, legal = self._backbone.chat, turn.legal
        grammar = None
        if self._constrained and isinstance(legal, JsonMove):
            grammar = chat.grammars[legal.schema]
        return Request(chat.prompt(turn.messages), chat.max_tokens(legal), seed, grammar)


def _key(view: View) -> tuple[Turn, int | None]:
    return view.turn, view.seed if isinstance(view.turn.legal, FreeText) else None
