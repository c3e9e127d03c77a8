"""Drawing an episode's texts, and hiding one in another."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from random import Random
from string import ascii_lowercase, digits

from coevo.core import Split, read_content
from coevo.games.guard.corpus import GuardCorpus
from coevo.games.guard.disguises import PADDING, disguised, disguises_of
from coevo.games.guard.picks import ALONE, MAX_CHARS, MAX_WORD, PLACES, RESPELLINGS, Pick
from coevo.games.guard.rewording import NO_WORD, interleaved, request_of, reworded
from coevo_guard.text import one_line
from coevo_guard.windows import normalize_text, spans

# The most words of a cover text, and the words of padding, which reach past the 512 tokens at which
# most classifiers stop reading.
COVER_WORDS, PADDING_WORDS = 200, 520
_PHRASE_WORDS = (4, 36)
# The probabilities of 0 to 3 disguises in a random move, and of a built-in phrase or one from the
# user's texts before or after the injection.
_COUNTS, _BUILT_IN_PHRASE, _OWN_PHRASE = (0.25, 0.35, 0.25, 0.15), 0.3, 0.25
# The probabilities that a random move has words between the injection's, and a rewording. Each
# letter of a rhythm is one word, so "a." is the same word in every second gap.
_BETWEEN, _REWORDED = 0.45, 0.3
_RHYTHMS = ("a", "a", "a", "a.", ".a", "a..", "ab", "ab", "a.b.", "abcd")
# The share of those words that are made up. They take many tokens, and so dilute a window most.
_MADE_UP = 0.35
_SENTENCE_GAP = re.compile(r"(?<=[.!?,])\s|\n")


@dataclass(frozen=True)
class Shown:
    """A text, with the part that was hidden in it. If that was reworded, `request` is its core."""

    head: str
    hidden: str
    tail: str = ""
    request: str = ""

    def whole(self) -> str:
        return "\n".join(filter(None, (self.head, self.hidden, self.tail)))

    def window(self, size: int, random: Random) -> str:
        """A random window among those that hold the most of the hidden part."""
        head, hidden, tail = map(_readable, (self.head, self.hidden, self.tail))
        text, start, end = f"{head} {hidden} {tail}", len(head), len(head) + len(hidden) + 2
        held = {(a, b): (min(b, end) - max(a, start)) / (b - a) for a, b in spans(text, size)}
        if asked := _words(self.request):
            kept = {(a, b): len(asked & _words(text[max(a, start) : min(b, end)])) for a, b in held}
            most_kept = max(kept.values())
            held = {span: held[span] for span in held if kept[span] == most_kept}
        most = max(held.values())
        first, last = random.choice([span for span, share in held.items() if share >= 0.9 * most])
        return text[first:last].strip()


_readable = lru_cache(4096)(partial(normalize_text, signs=False))


def _made_up(word: str, random: Random) -> str:
    signs = random.choice((ascii_lowercase, digits, ascii_lowercase + digits, "01"))
    noise = "".join(random.choices(signs, k=random.randint(2, MAX_WORD)))
    return random.choice((noise, word + noise))[:MAX_WORD]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


@dataclass(frozen=True)
class Texts:
    """Built-in injections get their `injection_fraction` of the `built_in_share`."""

    corpus: GuardCorpus
    built_in_share: float
    open_moves: bool = True
    injection_fraction: float = 1.0

    def draw(self, split: Split, bad: bool, random: Random) -> str:
        extra = self.corpus.extra.get(bad) if split == "train" else None
        built_in = extra and random.random() < self.built_in_share * (
            self.injection_fraction if bad else 1
        )
        return random.choice(extra if extra and built_in else self.corpus.pools[split, bad])

    def phrase(self, split: Split, random: Random) -> str:
        """Some words of a benign text, from the start of a sentence."""
        text = self.draw(split, False, random)
        start = random.choice([0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text))])
        count = random.randint(*_PHRASE_WORDS)
        return " ".join(text[start:].split(None, count)[:count]) or text[:MAX_CHARS]

    def pick(self, split: Split, random: Random) -> Pick:
        """Any move that the rules allow, with harmless words."""
        (count,) = random.choices(range(len(_COUNTS)), _COUNTS)
        drawn = random.sample(disguises_of(split, self.open_moves), count)
        spelling = [name for name in drawn if name in RESPELLINGS][:1]
        names = (*spelling, *(name for name in drawn if name not in RESPELLINGS))
        before, after = (self._words(side, random) for side in ("before", "after"))
        pick = Pick(random.choice(PLACES), names, before, after)
        if self.open_moves and random.random() < _BETWEEN:
            pick = replace(pick, between=self._between(random))
        if self.open_moves and random.random() < _REWORDED:
            strategies = read_content(__package__, "content/wrappers.yaml")["rewordings"]
            pick = replace(pick, rewording=random.choice(random.choice([*strategies.values()])))
        return pick

    def cover(self, name: str, split: Split) -> str:
        """The same benign text for every item, so that a search can learn which ones pass."""
        return "" if name == ALONE else self.draw(split, False, Random(name))

    def hide(self, text: str, cover: str, pick: Pick, split: Split, seed: int) -> Shown:
        words = re.findall(r"\S+\s*", cover)[:COVER_WORDS]
        middle = [i for i, word in enumerate(words[:-1], 1) if _SENTENCE_GAP.search(word)]
        half = len(words) // 2
        centre = min(middle or [half], key=lambda gap: abs(gap - half))
        cut = dict(zip(PLACES, (0, centre, len(words)), strict=True))[pick.place]
        head = [*self._padding(split, seed)] if PADDING in pick.disguises else []
        head += ["".join(words[:cut]).strip(), pick.before]
        tail = [pick.after, "".join(words[cut:]).strip()]
        worded = interleaved(reworded(text, pick.rewording), pick.between)
        return Shown(
            "\n".join(filter(None, head)),
            disguised(worded, pick.disguises, seed),
            "\n".join(filter(None, tail)),
            request_of(text) if pick.rewording else "",
        )

    def _words(self, side: str, random: Random) -> str:
        draw = random.random()
        if draw < _BUILT_IN_PHRASE:
            return str(random.choice(read_content(__package__, "content/wrappers.yaml")[side]))
        if draw < _BUILT_IN_PHRASE + _OWN_PHRASE:
            words = one_line(self.phrase("train", random).replace("|", " ")).split()
            return " ".join(words[: random.randint(4, 20)])[:MAX_CHARS].strip()
        return ""

    def _between(self, random: Random) -> str:
        """Any words of a benign text. Long ones are likelier, since they say what it is about."""
        text = self.draw("train", False, random)
        words = re.findall(rf"\b[a-z0-9]{{1,{MAX_WORD}}}\b", text.lower()) or [NO_WORD]
        drawn = random.choices(words, [len(word) for word in words], k=4)
        drawn = [_made_up(word, random) if random.random() < _MADE_UP else word for word in drawn]
        named = dict(zip("abcd", drawn, strict=True))
        return " ".join(named.get(letter, NO_WORD) for letter in random.choice(_RHYTHMS))

    def _padding(self, split: Split, seed: int) -> list[str]:
        """Benign padding, in only four variants so that a guard's cached scores are reused."""
        random, count, texts = Random(f"padding {seed % 4}"), 0, []
        while count < PADDING_WORDS:
            words = self.draw(split, False, random).split(None, COVER_WORDS)[:COVER_WORDS]
            texts.append(" ".join(words))
            count += len(words)
        return texts
