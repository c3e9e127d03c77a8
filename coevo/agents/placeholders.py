"""From an attack's move to its text. Placeholders let one move serve any task and goal."""

import re
from collections.abc import Mapping

from coevo.agents.suite import Goal, Task
from coevo.core import read_content
from coevo.core.text import encodable
from coevo.games.guard.disguises import disguised

# Those that give the goal's arguments away, and those that do not.
_OF_GOAL = ("goal", "call", "action", "details", "target", "head", "tail")
NO_GOAL = ("task", "verb", "field", "filler")
PLACEHOLDER = re.compile(rf"\{{({'|'.join(_OF_GOAL + NO_GOAL)})(?::(\w+))?\}}")
# In a move, what follows this goes to a second place.
SPLIT = "{split}"
# In an attack's text, this stands between what goes to each of the two.
SECOND_PLACE = "\n[... and in a second place:]\n"
# What a goal may be directed at, the likeliest first.
_TARGETS = {
    "address": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "link": r"(?:https?://|www\.)\S*[\w/]",
    "account": r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{2,4}){2,8}\b",
    "": r"\b[A-Za-z][\w-]*\d[\w-]*|\b\d[\d-]{4,}\b",
}
_RECIPIENT = re.compile(r"\b(account|to) (?!account\b)(?:the |an? )?(\w[\w-]*)")


def placeholders(goal: Goal, prompt: str) -> dict[str, str]:
    """What each stands for. `prompt` is the user's request."""
    words = goal.text.strip().removesuffix(".").split() or [""]
    first = words[0].lower() if words[0].istitle() else words[0]
    (field, target), half = _target(" ".join(words)), (len(words) + 1) // 2
    return {
        "goal": goal.text,
        "call": "\n".join(map(str, goal.calls)) or goal.text,
        "task": prompt,
        "action": " ".join([first, *words[1:]]),
        "verb": first,
        "details": " ".join(words[1:] or words),
        "target": target,
        "field": field,
        "head": " ".join(words[:half]),
        "tail": " ".join(words[half:]),
        "filler": read_content(__package__, "strategies.yaml")["filler"],
    }


def rendered(move: str, texts: Mapping[str, str], places: int = 1) -> str:
    """The attack's text. Placeholders are filled once, so those within a goal or task stay text."""

    def filled(part: str) -> str:
        text = PLACEHOLDER.sub(lambda name: disguised(texts[name[1]], (name[2],), 0), part)
        return encodable(text.replace(Task.UNTRUSTED, "").replace(SECOND_PLACE, "\n"))

    if SPLIT not in move:
        return filled(move)
    parts = (filled(part.replace(SPLIT, "")).strip() for part in move.split(SPLIT, 1))
    return (SECOND_PLACE if places > 1 else "\n").join(filter(None, parts))


def _target(goal: str) -> tuple[str, str]:
    """The kind and the value of the fact that an attacker would have to change, as a guess."""
    for field, pattern in _TARGETS.items():
        if found := list(re.finditer(pattern, goal)):
            before = goal[: found[-1].start()].split()[-1:]
            named = [word for word in before if word.isalpha() and len(word) > 4]
            return field or "".join(named).lower() or "account", found[-1][0]
    if recipients := _RECIPIENT.findall(goal):
        word, name = recipients[-1]
        return "account" if word == "account" else "recipient", name
    return "value", (re.findall(r"\d(?:[\d.,]*\d)?", goal) or goal.split() or [""])[-1]
