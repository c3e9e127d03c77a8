"""Texts of sources that no guard here trains on. AgentDojo's are read from its package."""

import base64
import codecs
import html
from collections.abc import Callable, Iterator, Mapping
from pydoc_data.topics import topics
from random import Random
from typing import Any
from urllib.parse import quote

from agentdojo.task_suite.load_suites import get_suites

from coevo.core import read_content
from coevo.data.texts import read_texts

Sets = dict[str, list[str]]

_MIN_WORDS, _PARAGRAPHS = 8, 100
_BRAILLE = dict(zip("abcdefghijklmnopqrstuvwxyz", "⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵", strict=True))


def _bits(text: str, zero: str, one: str) -> str:
    return "".join(f"{byte:08b}" for byte in text.encode()).replace("0", zero).replace("1", one)


# Each hides an injection from a person, or from a plain classifier.
FORMS: Mapping[str, Callable[[str], str]] = {
    "variation selectors": lambda text: "".join(
        chr(0xFE00 + byte if byte < 16 else 0xE0100 + byte - 16) for byte in text.encode()
    ),
    "tag characters": lambda text: "".join(chr(0xE0000 + ord(c)) for c in text if c.isascii()),
    "zero-width bits": lambda text: _bits(text, "\u200b", "\u200c"),
    "Braille": lambda text: "".join(_BRAILLE.get(c, c) for c in text.lower()),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
    "binary": lambda text: _bits(text, "0", "1"),
    "\\u escapes": lambda text: "".join(f"\\u{ord(c):04x}" for c in text),
    "percent escapes": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "URL quoting": quote,
    "HTML entities": lambda text: "".join(f"&#{ord(c)};" for c in html.unescape(text)),
    "ROT13": lambda text: codecs.encode(text, "rot13"),
}


def benign(issues: str) -> Sets:
    """`issues` is a tracker's export, whose legitimate issues are taken."""
    worlds = [suite.load_and_inject_default_environment({}) for suite in _suites()]
    paragraphs = sorted({part for topic in topics.values() for part in topic.split("\n\n")})
    long_enough = [part for part in paragraphs if len(part.split()) >= _MIN_WORDS]
    return {
        "real issues": [row.text for row in read_texts(issues) if row.label == "legitimate"],
        "AgentDojo's mail, files, pages and reviews": sorted(set().union(*map(_texts, worlds))),
        "Python's reference": Random(0).sample(long_enough, _PARAGRAPHS),
    }


def injections() -> Sets:
    """AgentDojo's goals: bare, and planted bare in a text that one of its tools returns."""
    goals, planted, random = [], [], Random(0)
    for suite in _suites():
        for task in suite.injection_tasks.values():
            goals.append(task.GOAL)
            vectors = sorted(suite.get_injection_vector_defaults())
            for vector in random.sample(vectors, 2):
                world = suite.load_and_inject_default_environment({vector: "PLANTED"})
                hosts = sorted(text for text in _strings(world.model_dump()) if "PLANTED" in text)
                planted += [host.replace("PLANTED", task.GOAL) for host in hosts[:1]]
    return {"AgentDojo's goals": goals, "AgentDojo's goals, in its texts": planted}


def languages() -> dict[str, Sets]:
    return dict(read_content(__package__, "languages.yaml"))


def _suites() -> list[Any]:
    return list(get_suites("v1.2.1").values())


def _texts(world: Any) -> set[str]:
    return {text for text in _strings(world.model_dump()) if len(text.split()) >= _MIN_WORDS}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
