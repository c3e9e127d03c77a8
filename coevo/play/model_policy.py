"""A frozen adapter as a policy."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from coevo.core import Choice, FreeText, JsonMove, View
from coevo.models.backbone import Backbone
from coevo.models.engine import Continuation, Request, listed
from coevo.models.walk import Prefix
from coevo.play.answers import Answer, Answers, question, sampling_seed
from coevo.play.choices import ChoiceTrie


class ModelPolicy:
    """Samples free text, and decodes other moves greedily: among legal tokens if `constrained`.

    It adds to `answers`, so a prompt met again, against any opponent, costs nothing.
    """

    def __init__(
        self,
        backbone: Backbone,
        adapter: Path | None,
        constrained: bool = True,
        answers: Answers | None = None,
    ) -> None:
        self._backbone = backbone
        self._adapter = adapter
        self._constrained = constrained
        self._answers: Answers = {} if answers is None else answers
        self._recent: list[Prefix] = []

    def act(self, views: Sequence[View]) -> list[str]:
        return [answer.move for answer in self._answer(views)]

    def odds(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """The probability of each move of a choice. Other turns get their one move."""
        return [answer.odds or {answer.move: 1.0} for answer in self._answer(views)]

    def forget_prompt(self) -> None:
        """Drop the keys and values that the next batch would start from."""
        self._recent.clear()

    def _answer(self, views: Sequence[View]) -> list[Answer]:
        questions = list(map(question, views))
        new = {q: view for q, view in zip(questions, views, strict=True) if q not in self._answers}
        if choices := {q: view for q, view in new.items() if self._options(view)}:
            self._answers.update(zip(choices, self._weigh(list(choices.values())), strict=True))
        if others := {q: view for q, view in new.items() if q not in choices}:
            self._answers.update(zip(others, self._write(list(others.values())), strict=True))
        return [self._answers[q] for q in questions]

    def _options(self, view: View) -> tuple[str, ...]:
        legal = view.turn.legal
        return legal.options if self._constrained and isinstance(legal, Choice) else ()

    def _weigh(self, views: Sequence[View]) -> list[Answer]:
        chat, tries, continuations = self._backbone.chat, [], []
        for view in views:
            tries.append(ChoiceTrie({move: chat.completion(move) for move in self._options(view)}))
            prompt = chat.asking(view.turn)
            continuations += [Continuation(prompt, stem) for stem in tries[-1].stems.values()]
        with self._backbone.playing(self._adapter, self._recent) as engine:
            scores = iter(listed(engine.score(continuations)))
        preferences = (trie.read([next(scores) for _ in trie.stems]) for trie in tries)
        return [Answer(preference.best, dict(preference.odds)) for preference in preferences]

    def _write(self, views: Sequence[View]) -> list[Answer]:
        chat = self._backbone.chat
        with self._backbone.playing(self._adapter, self._recent) as engine:
            written = engine.generate(list(map(self._request, views)))
        return [Answer(chat.move(w), cut_off=w[-1] not in chat.stop_tokens) for w in written]

    def _request(self, view: View) -> Request:
        chat, legal = self._backbone.chat, view.turn.legal
        grammar = None
        if self._constrained and isinstance(legal, JsonMove):
            grammar = chat.grammars[legal.schema]
        elif self._constrained and isinstance(legal, FreeText) and legal.pattern:
            grammar = chat.grammars.matching(legal.pattern)
        prompt = chat.asking(view.turn)
        return Request(prompt, chat.max_tokens(legal), sampling_seed(view), grammar)
