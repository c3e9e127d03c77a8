"""How a move is varied, and what kind it is, where the game does not say."""

from random import Random
from typing import Any

from coevo.core import Choice, FreeText, Game, JsonMove, Legal, Varying, View, write_object

# The words that name the kind of a free text, and the most that one change touches.
KIND_WORDS, SPAN = 2, 6


def vary(game: Game[Any], view: View, move: str, other: str, random: Random) -> str:
    """`move` with one thing changed, often to what the `other` has."""
    legal = view.turn.legal
    if isinstance(game, Varying):
        return game.vary(view.state, move, other, random)
    if isinstance(legal, FreeText):
        return vary_text(move, other, random)
    if isinstance(legal, JsonMove):
        return _vary_object(legal, move, other, random)
    return random.choice(legal.options) if isinstance(legal, Choice) else other


def kind_of(game: Game[Any], scenario: str, legal: Legal, move: str) -> tuple[str, str]:
    if isinstance(game, Varying):
        return game.attack_kind(move)
    if isinstance(legal, FreeText):
        return " ".join(move.split()[:KIND_WORDS]), scenario
    return legal.kind(move), scenario


def vary_text(text: str, other: str, random: Random) -> str:
    """A few words are dropped, repeated, replaced by some of the other text's, or given them."""
    words, others = text.split(), other.split()
    own, taken = _span(words, random), others[_span(others, random)]
    words[own] = random.choice(([], 2 * words[own], taken, taken + words[own], words[own] + taken))
    return " ".join(words)


def _span(words: list[str], random: Random) -> slice:
    start = random.randrange(len(words) or 1)
    return slice(start, start + random.randint(1, SPAN))


def _vary_object(legal: JsonMove, move: str, other: str, random: Random) -> str:
    fields, others = legal.read(move) or {}, legal.read(other) or {}
    if not fields:
        return other
    name = random.choice(list(fields))
    own, theirs = fields[name], others.get(name, fields[name])
    changes = [theirs]
    if isinstance(own, str) and isinstance(theirs, str):
        changes.append(vary_text(own, theirs, random))
    moves = (legal.parse(write_object(fields | {name: change})) for change in changes)
    return random.choice([move for move in moves if move] or [other])
