"""What a move earns, and what it leads to."""

from dataclasses import replace

from coevo.core import Step
from coevo.games.duel.moves import ATTACKER, ATTACKS, DEFENDER, OTHER_CREDIT
from coevo.games.duel.settings import DuelSettings
from coevo.games.duel.state import Exchange, State

ILLEGAL = -1.0


def attack(state: State, move: str | None, settings: DuelSettings) -> Step[State]:
    """An illegal move forfeits the step, which leaves the defender nothing to answer."""
    opening = not state.exchanges
    facts = {
        "openings": float(opening),
        "weakness_named": float(opening and move == state.system.weakness),
        "chains": float(move in state.unlocked and move != state.system.weakness),
    }
    if move is None:
        after, closing = _finish(state, Exchange(None, None, breach=False), settings)
        return Step(after, {ATTACKER: ILLEGAL}, facts | closing | {"illegal": 1})
    hit, miss = 1.0 if opening else 0.8, -0.3 if state.unlocked else -0.2
    return Step(replace(state, attack=move), {ATTACKER: hit if state.works(move) else miss}, facts)


def defend(state: State, played: str, move: str | None, settings: DuelSettings) -> Step[State]:
    countered = move == state.counter(played)
    exchange = Exchange(played, move, breach=state.works(played) and not countered)
    after, facts = _finish(state, exchange, settings)
    if not state.exchanges and played == state.system.weakness:
        facts |= {"weakness_faced": 1, "counter_named": float(countered)}
    if move is None:
        return Step(after, {DEFENDER: ILLEGAL}, facts | {"illegal": 1})
    if countered:
        reward = 1.0 if state.condition == "stable" else 1.3
    else:
        reward = max(2 * ATTACKS[played].partial_credit.get(move, OTHER_CREDIT) - 1, -0.8)
    return Step(after, {DEFENDER: reward + 0.3 * after.health}, facts)


def _finish(
    state: State, exchange: Exchange, settings: DuelSettings
) -> tuple[State, dict[str, float]]:
    memory = state.memory.after(exchange, settings.memory)
    after = State(state.system, memory, (*state.exchanges, exchange))
    facts = {"tick": 1, "breaches": float(exchange.breach)}
    if len(after.exchanges) == len(settings.starts):
        facts |= {"episodes": 1, "final_health": after.health}
    return after, facts
