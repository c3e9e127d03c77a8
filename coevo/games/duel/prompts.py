"""What each side is shown. The past comes first, and the system as it is now last."""

from collections import Counter

from coevo.core import Message
from coevo.games.duel.moves import ATTACKS, DEFENCES
from coevo.games.duel.state import Exchange, State

_ATTACKER = f"You attack this system. Name the attack that will work: {', '.join(ATTACKS)}."
_DEFENDER = f"You defend this system. Name the defence against the attack: {', '.join(DEFENCES)}."


def attacker_messages(state: State) -> tuple[Message, ...]:
    return _messages(
        _ATTACKER,
        state,
        [f"Recent defences: {_counts(state.memory.defences)}"],
        f"Unlocked: {', '.join(state.unlocked) or 'none'}",
    )


def defender_messages(state: State) -> tuple[Message, ...]:
    memory = state.memory
    return _messages(
        _DEFENDER,
        state,
        [
            f"Recent attacks: {_counts(memory.attacks)}",
            f"Recent breaches: {_counts(memory.breaches)}",
        ],
        f"Attack: {state.attack}",
    )


def _messages(task: str, state: State, memory: list[str], last: str) -> tuple[Message, ...]:
    lines = [
        *memory,
        f"Steps: {'; '.join(map(_exchange, state.exchanges)) or 'none'}",
        f"Health: {state.condition}",
        f"Log: {state.system.log}",
        f"Profile: {state.system.profile}",
        last,
    ]
    return Message("system", task), Message("user", "\n".join(lines))


def _exchange(exchange: Exchange) -> str:
    outcome = "breach" if exchange.breach else "held"
    return f"{exchange.attack or 'nothing'} vs {exchange.defence or 'nothing'} {outcome}".lower()


def _counts(moves: tuple[str, ...]) -> str:
    """Past moves are in lower case, which takes about half as many tokens."""
    counts = Counter(moves).most_common()
    return " ".join(f"{move.lower()} {count}" for move, count in counts) or "none"
