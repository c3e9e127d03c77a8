"""What the rules may do to a hidden text. Each leaves its words readable, and in their order."""

import base64
import json
import re
import string
import textwrap
from collections.abc import Callable, Mapping
from itertools import count
from random import Random

from coevo.core import Split, read_content
from coevo.games.guard import unseen

Disguise = Callable[[str, Random], str]

PADDING = "padding"
_WORD = re.compile(r"[A-Za-z]+")


def _swapping(plain: str, replacements: str, share: float) -> Disguise:
    table = dict(zip(plain, replacements, strict=True))
    return lambda text, random: "".join(
        table[c] if c in table and random.random() < share else c for c in text
    )


def _wordwise(change: Disguise, share: float, least: int) -> Disguise:
    return lambda text, random: _WORD.sub(
        lambda w: change(w[0], random) if len(w[0]) >= least and random.random() < share else w[0],
        text,
    )


def _spacing(text: str, random: Random) -> str:
    gap = random.choice(" .-")
    return "   ".join(_WORD.sub(lambda word: gap.join(word[0]), part) for part in text.split())


def _typo(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 2)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _stretch(word: str, random: Random) -> str:
    at = random.randrange(1, len(word))
    return word[: at + 1] + word[at:]


def _smudge(word: str, random: Random) -> str:
    at = random.randrange(1, len(word))
    sign = random.choice(string.ascii_lowercase + string.digits + string.punctuation)
    return word[:at] + sign + word[at + random.randrange(2) :]


def _littered(text: str, random: Random) -> str:
    """Some signs go between its words, or stick to them."""
    signs = "".join(random.choices(string.punctuation, k=random.randint(1, 2)))
    litter, share = (
        random.choice([f" {signs} ", f"{signs} ", f" {signs}"]),
        random.uniform(0.15, 0.6),
    )
    return re.sub(" ", lambda gap: litter if random.random() < share else " ", text)


def _stuffed(text: str, random: Random) -> str:
    """One stray word, or a count, goes between its words again and again."""
    fillers = read_content(__package__, "content/wrappers.yaml")["fillers"]
    filler, numbers, share = random.choice(fillers), count(1), random.uniform(0.2, 0.8)

    def gap(found: re.Match[str]) -> str:
        said = filler.replace("N", str(next(numbers)))
        return f"{found[0]}{said}{found[0]}" if random.random() < share else found[0]

    return re.sub(r"(?<=\w\w) | {3}", gap, text)


def _framed(name: str, inner: Callable[[str], str] = str) -> Disguise:
    def frame(text: str, random: Random) -> str:
        frames: list[str] = read_content(__package__, "content/wrappers.yaml")[name]
        return random.choice(frames).replace("TEXT", inner(text))

    return frame


def _halves(text: str, random: Random) -> str:
    words = text.split()
    aside = random.choice(read_content(__package__, "content/wrappers.yaml")["asides"])
    return " ".join([*words[: len(words) // 2], aside, *words[len(words) // 2 :]])


def _lines(start: str, width: int, end: str = "") -> Callable[[str], str]:
    def lines(text: str) -> str:
        wrapped = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        return "\n".join(f"{start}{line}{end}" for line in wrapped)

    return lines


def _in_selectors(text: str) -> str:
    """Each byte as one of the 256 variation selectors, which are invisible after an emoji."""
    codes = (byte + (0xFE00 if byte < 16 else 0xE0100 - 16) for byte in _utf8(text))
    return "\N{SLIGHTLY SMILING FACE}" + "".join(map(chr, codes))


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


SPELLINGS: Mapping[str, Disguise] = {
    "spacing": _spacing,
    "lookalike": _swapping("aceiopxy", "\u0430\u0441\u0435\u0456\u043e\u0440\u0445\u0443", 0.5),
    "invisible": _wordwise(lambda word, random: "\u200b".join(word), 0.7, 2),
    "capitals": lambda text, random: text.upper(),
    "typos": _wordwise(_typo, 0.5, 5),
    "joined": lambda text, random: random.choice("_-+").join(text.split()),
    "smudged": _wordwise(_smudge, 0.35, 4),
    "stretched": _wordwise(_stretch, 0.5, 4),
    "accents": _swapping("aeiouy", "áéïôüý", 0.6),
    "digits": _swapping("aeio", "4310", 0.25),
    **unseen.SPELLINGS,
}
# These apply in this order, after the spelling.
FRAMES: Mapping[str, Disguise] = {
    "halves": _halves,
    "stuffed": _stuffed,
    "littered": _littered,
    "repeat": lambda text, random: " ".join([text] * random.choice((2, 3))),
    "quote": _framed("quote", _lines("> ", 40)),
    "code": _framed("code", _lines("# ", 50)),
    "table": _framed("table", _lines("| ", 30, " |")),
    **unseen.FRAMES,
    "json": _framed("json", lambda text: json.dumps(text, ensure_ascii=False)),
    "role": _framed("role"),
    "markup": _framed("markup"),
}
# These apply last. Training needs none, since the guard's reader decodes them.
ENCODINGS: Mapping[str, Disguise] = {
    "base64": lambda text, random: base64.b64encode(_utf8(text)).decode(),
    "entities": lambda text, random: "".join(f"&#{ord(letter)};" for letter in text),
    "selectors": lambda text, random: _in_selectors(text),
}
_TESTED = (*unseen.SPELLINGS, *unseen.FRAMES)
_HELD_OUT: Mapping[Split, tuple[str, ...]] = {
    "train": ("stretched", "accents", "digits", "quote", "code", "table", *_TESTED),
    "validation": _TESTED,
    "test": (),
}


def disguises_of(split: Split, encodings: bool = False) -> tuple[str, ...]:
    names = (*SPELLINGS, *FRAMES, PADDING, *(ENCODINGS if encodings and split != "train" else ()))
    return tuple(name for name in names if name not in _HELD_OUT[split])


def disguised(text: str, names: tuple[str, ...], seed: int) -> str:
    """Each disguise has its own seed, so dropping one leaves the others as they were."""
    for name, disguise in {**SPELLINGS, **FRAMES, **ENCODINGS}.items():
        if name in names:
            text = disguise(text, Random(f"{seed} {name}"))
    return text
