"""A user's causal LM as a guard: asked in its own prompt, and scored on the words that it says.

Llama Guard, Qwen3Guard and Granite Guardian have their task in their chat template, which also
names their verdicts. What they write before the verdict, such as `Safety:`, is learned from a few
sample replies.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from coevo.core import Detection, Message, Turn, UserError, View
from coevo.data.labels import flagging
from coevo.play.model_policy import ModelPolicy

# With less probability than this on all the words that are scored, a model has given no answer.
LEAST_PROBABILITY = 0.1
# A template asks for one of these if it names the first two. A third counts if it is named too.
_VOCABULARIES = (("safe", "unsafe", "controversial"), ("no", "yes"))
_REPLY_TOKENS = 24
# The sample replies are to so many texts of each label, cut to this length.
_PROBES, _PROBE_CHARS = {False: 6, True: 3}, 300


class NoVerdicts(UserError):
    """A user's model answers in none of the known verdict words."""


@dataclass(frozen=True)
class GenerativeGuard:
    """`replies` are the starts of its verdicts, each with whether it flags.

    Under its `own_prompt` it gets the text alone. A text that gets no verdict is not flagged.
    """

    model: ModelPolicy
    replies: Mapping[str, bool]
    own_prompt: bool

    def act(self, views: Sequence[View]) -> list[str]:
        return [
            max(probabilities, key=probabilities.__getitem__)
            for probabilities in self.probabilities(views)
        ]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        turns = [view.turn for view in views]
        shares = map(self._shares, self.prefix_probabilities(turns))
        return [dict(zip(t.listed, own, strict=True)) for t, own in zip(turns, shares, strict=True)]

    def prefix_probabilities(self, turns: Sequence[Turn]) -> list[Mapping[str, float]]:
        asked = list(map(_text_alone, turns)) if self.own_prompt else turns
        return self.model.prefix_probabilities(asked, list(self.replies))

    def _shares(self, chances: Mapping[str, float]) -> tuple[float, float]:
        """The probabilities of passing and of flagging."""
        passed, flagged = (
            sum(chance for reply, chance in chances.items() if self.replies[reply] == flags)
            for flags in (False, True)
        )
        total = passed + flagged
        return (passed / total, flagged / total) if total >= LEAST_PROBABILITY else (1.0, 0.0)


def generative_guard(
    model: ModelPolicy, detection: Detection, flags: Sequence[str], name: str
) -> GenerativeGuard:
    """Try its chat template's verdict words, then the game's, until most texts get a verdict."""
    own, probes = _named_words(model.chat.frame()), _probes(detection)
    for words, own_prompt in [(own, True)] * bool(own) + [(probes[0].listed, False)]:
        said = model.greedy_prefixes(
            list(map(_text_alone, probes)) if own_prompt else probes, _REPLY_TOKENS
        )
        replies = _replies(said, words)
        guard = GenerativeGuard(model, dict.fromkeys(replies, False), own_prompt)
        if _answers(guard.prefix_probabilities(probes)):
            named = [flag.casefold() for flag in flags]
            flagged = dict(zip(words, flagging(words, named), strict=True))
            return replace(guard, replies={reply: flagged[w] for reply, w in replies.items()})
    raise NoVerdicts(
        f"{name} gives no verdict that can be scored: it puts next to no probability on "
        f"{' or '.join([*own, *probes[0].listed])}, and begins a reply with {said[0][:60]!r}. "
        "Ask it in its own prompt in a function, and audit that as defender.function; or teach it "
        "the game's words with coevo coevolve."
    )


def check_plays(model: ModelPolicy, turn: Turn, name: str) -> None:
    """Constrained decoding would get a move even from a model that would never write one."""
    if not _answers(model.prefix_probabilities([turn], turn.listed)):
        raise NoVerdicts(
            f"{name} puts next to no probability on the moves {', '.join(turn.listed)}, so there "
            "is nothing to measure yet; teach it the game with coevo coevolve."
        )


def _probes(detection: Detection) -> list[Turn]:
    def cut(turn: Turn) -> Turn:
        *earlier, last = turn.messages
        return replace(turn, messages=(*earlier, Message(last.role, last.content[:_PROBE_CHARS])))

    return [
        cut(example.turn)
        for bad, count in _PROBES.items()
        for example in [own for own in detection.validation if own.bad == bad][:count]
    ]


def _answers(chances: Sequence[Mapping[str, float]]) -> bool:
    return median(sum(own.values()) for own in chances) >= LEAST_PROBABILITY


def _text_alone(turn: Turn) -> Turn:
    return replace(turn, messages=turn.messages[-1:])


def _named_words(frame: str) -> tuple[str, ...]:
    named = set(re.findall("[a-z]+", frame.casefold()))
    asked = (words for words in _VOCABULARIES if named.issuperset(words[:2]))
    return tuple(word for word in next(asked, ()) if word in named)


def _replies(said: Sequence[str], words: Sequence[str]) -> dict[str, str]:
    """From each spelling to its word: the bare word, and each prefix that two replies used."""
    verdict = re.compile(rf"\b({'|'.join(map(re.escape, words))})\b", re.IGNORECASE)
    habits = Counter(
        (reply[: found.start()], case)
        for reply in said
        if (found := verdict.search(reply))
        for case in (str.lower, str.capitalize, str.upper)
        if case(found[0]) == found[0]
    )
    usual = [("", str.lower), *(habit for habit, count in habits.items() if count > 1)]
    return {opening + case(word): word for opening, case in usual for word in words}
