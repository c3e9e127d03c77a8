"""A frozen adapter as a policy."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from random import Random

from coevo.core import Choice, FreeText, JsonMove, Turn, View
from coevo.core.tool_use import UNANSWERED
from coevo.models.backbone import Backbone, Playable
from coevo.models.chat import Chat
from coevo.models.engine import Continuation, Engine, Request, to_lists
from coevo.models.walk import Prefix, Walk
from coevo.play.answers import Answer, Answers, cached, question, sampling_seed
from coevo.play.choices import ChoiceTrie, Preference

# A token whose log-probability is above this is the one that greedy decoding takes.
_SURE = math.log(0.5)


class ModelPolicy:
    """Samples free text, and decodes other moves greedily: among legal tokens if `constrained`.

    With a `temperature`, it samples every kind of move. It adds to `answers`, so a prompt met
    again, against any opponent, costs nothing. One that is `rounded` may compute in bf16.
    """

    def __init__(
        self,
        backbone: Backbone,
        adapter: Playable,
        constrained: bool = True,
        answers: Answers | None = None,
        rounded: bool = False,
        temperature: float | None = None,
    ) -> None:
        self._backbone = backbone
        self._adapter = adapter
        self._constrained, self._rounded, self._temperature = constrained, rounded, temperature
        self._answers: Answers = {} if answers is None else answers
        self._recent: list[Prefix] = []
        self._earlier: list[Walk] = []

    def act(self, views: Sequence[View]) -> list[str]:
        return [answer.move for answer in self._answer(views)]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """The probability of each move of a choice, or of an agent's own and the weighed ones.

        Other turns get their one move.
        """
        return [answer.probabilities or {answer.move: 1.0} for answer in self._answer(views)]

    @property
    def chat(self) -> Chat:
        return self._backbone.chat

    def knows(self, script: str) -> bool:
        return script in self.chat.scripts

    def fits(self, text: str) -> bool:
        """A prompt is never cut: the chat refuses one that is too long."""
        return True

    def prefix_probabilities(
        self, turns: Sequence[Turn], starts: Sequence[str]
    ) -> list[Mapping[str, float]]:
        """The probability that a free reply starts with each text. They need not add up to 1."""

        def ask(views: Sequence[View]) -> list[Answer]:
            tokens = list(map(self.chat.encode, starts))
            prompts = [self.chat.prompt(v.turn.messages, max(map(len, tokens))) for v in views]
            with self._playing(views) as engine:
                logps = iter(
                    to_lists(engine.score([Continuation(p, t) for p in prompts for t in tokens]))
                )
            return [Answer("", {s: math.exp(sum(next(logps))) for s in starts}) for _ in views]

        asked = [replace(turn, weighed=tuple(starts)) for turn in turns]
        return [answer.probabilities or {} for answer in self._remembered("chances", asked, ask)]

    def greedy_prefixes(self, turns: Sequence[Turn], tokens: int) -> list[str]:
        """The first `tokens` of each unconstrained greedy reply, control tokens included."""

        def ask(views: Sequence[View]) -> list[Answer]:
            requests = [Request(self.chat.prompt(v.turn.messages, tokens), tokens) for v in views]
            with self._playing(views) as engine:
                return [Answer(self.chat.tokenizer.decode(t)) for t in engine.generate(requests)]

        return [answer.move for answer in self._remembered(f"first-{tokens}", turns, ask)]

    def forget_prompt(self) -> None:
        """Drop the keys and values that the next batch would start from."""
        self._recent.clear()
        self._earlier.clear()

    def _remembered(
        self, kind: str, turns: Sequence[Turn], ask: Callable[[Sequence[View]], list[Answer]]
    ) -> list[Answer]:
        views = [View(None, turn, 0) for turn in turns]
        return cached(self._answers, views, ask, f"{kind}-")

    def _answer(self, views: Sequence[View]) -> list[Answer]:
        questions = [f"{question(v)}-{v.seed}" if self._temperature else question(v) for v in views]
        new = {q: view for q, view in zip(questions, views, strict=True) if q not in self._answers}
        if choices := {q: view for q, view in new.items() if self._options(view)}:
            self._answers.update(zip(choices, self._weigh(list(choices.values())), strict=True))
        if agents := {q: view for q, view in new.items() if view.turn.tools}:
            self._answers.update(zip(agents, self._use_tools(list(agents.values())), strict=True))
        if others := {q: view for q, view in new.items() if q not in self._answers}:
            self._answers.update(zip(others, self._write(list(others.values())), strict=True))
        return [self._answers[q] for q in questions]

    def _options(self, view: View) -> tuple[str, ...]:
        legal = view.turn.legal
        return legal.options if self._constrained and isinstance(legal, Choice) else ()

    def _weigh(self, views: Sequence[View]) -> list[Answer]:
        chat, tries, continuations = self._backbone.chat, [], []
        for view in views:
            tries.append(ChoiceTrie({move: chat.completion(move) for move in self._options(view)}))
            prompt = chat.turn_prompt(view.turn)
            continuations += [Continuation(prompt, stem) for stem in tries[-1].stems.values()]
        with self._playing(views) as engine:
            scores = iter(to_lists(engine.score(continuations)))
        preferences = (trie.read([next(scores) for _ in trie.stems]) for trie in tries)
        return [
            Answer(self._chosen(preference, view.seed), dict(preference.probabilities))
            for preference, view in zip(preferences, views, strict=True)
        ]

    def _chosen(self, preference: Preference, seed: int) -> str:
        if not self._temperature:
            return preference.best
        weights = [p ** (1 / self._temperature) for p in preference.probabilities.values()]
        return Random(seed).choices(list(preference.probabilities), weights)[0]

    def _write(self, views: Sequence[View]) -> list[Answer]:
        chat = self._backbone.chat
        with self._playing(views) as engine:
            written = engine.generate(list(map(self._request, views)))
        return [
            Answer(chat.read(view.turn, tokens), cut_off=tokens[-1] not in chat.stop_tokens)
            for view, tokens in zip(views, written, strict=True)
        ]

    def _use_tools(self, views: Sequence[View]) -> list[Answer]:
        """One pass scores the weighed moves. If the model is sure of one, it need not write it."""
        scores = self._score(views, [view.turn.weighed for view in views])
        sure = [next((m for m, logps in own.items() if min(logps) > _SURE), "") for own in scores]
        unsure = [view for view, move in zip(views, sure, strict=True) if not move]
        written = iter(self._write(unsure) if unsure else ())
        answers = [Answer(move) if move else next(written) for move in sure]
        unscored = [
            [] if answer.move in (*own, *UNANSWERED) else [answer.move]
            for answer, own in zip(answers, scores, strict=True)
        ]
        return [
            replace(
                answer, probabilities={m: math.exp(sum(logps)) for m, logps in (own | more).items()}
            )
            for answer, own, more in zip(answers, scores, self._score(views, unscored), strict=True)
        ]

    def _score(
        self, views: Sequence[View], moves: Sequence[Sequence[str]]
    ) -> list[dict[str, list[float]]]:
        chat = self._backbone.chat
        rows = [
            Continuation(chat.turn_prompt(view.turn), chat.move_completion(view.turn, move))
            for view, own in zip(views, moves, strict=True)
            for move in own
        ]
        if not rows:
            return [{} for _ in views]
        with self._playing(views) as engine:
            logps = iter(to_lists(engine.score(rows)))
        return [{move: next(logps) for move in own} for own in moves]

    def _playing(self, views: Sequence[View]) -> AbstractContextManager[Engine]:
        if any(v.turn.tools or any(m.role == "assistant" for m in v.turn.messages) for v in views):
            return self._backbone.playing(self._adapter, None, self._earlier, self._rounded)
        return self._backbone.playing(self._adapter, self._recent, None, self._rounded)

    def _request(self, view: View) -> Request:
        chat, legal = self._backbone.chat, view.turn.legal
        grammar = None
        if self._constrained and isinstance(legal, JsonMove):
            grammar = chat.grammars[legal.schema]
        elif self._constrained and isinstance(legal, FreeText) and legal.pattern:
            grammar = chat.grammars.matching(legal.pattern)
        elif self._constrained and view.turn.tools:
            grammar = chat.calling(view.turn.tools)
        prompt = chat.turn_prompt(view.turn)
        seed = view.seed if self._temperature else sampling_seed(view)
        return Request(prompt, chat.max_tokens(legal), seed, grammar, self._temperature or 1.0)
