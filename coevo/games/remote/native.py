"""A server that `flows.serve` runs, which tells its own prompts, moves, metrics and scripts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from coevo.core import Metric, Policy, Script, Setup, Turn, UserError
from coevo.core.text import encodable
from coevo.core.wire import EVERY_ROLE, Card, TurnObservation
from coevo.games.remote.connection import Answer
from coevo.games.remote.dialect import PLAYER, Frame


class Native:
    """With every role, this is the served game itself. With one, it is a game for one `player`."""

    max_moves = math.inf

    def __init__(self, card: Card, role: str | None) -> None:
        self._card, self._seat = card, role or card.seat
        if self._seat not in (*card.scripts, EVERY_ROLE):
            names = ", ".join((*card.scripts, EVERY_ROLE))
            raise UserError(f"env.role: the server plays {card.name}; choose from {names}")
        everyone = self._seat == EVERY_ROLE
        self._names = {role: role for role in card.scripts} if everyone else {self._seat: PLAYER}
        self.roles = tuple(self._names.values())
        self.scenarios = card.scenarios
        self.metrics: Sequence[Metric] = [
            replace(metric, roles=roles)
            for metric in card.metrics
            if (roles := tuple(self._names[r] for r in metric.roles if r in self._names))
        ]

    def reset(self, setup: Setup) -> Mapping[str, Any]:
        return {**asdict(setup), "role": self._seat, "advice": True}

    def action(self, turn: Turn, move: str) -> Mapping[str, Any]:
        return {"move": encodable(move)}

    def read(self, answer: Answer) -> Frame:
        seen, turn = TurnObservation.model_validate(answer.observation), None
        if seen.role and seen.legal:
            role = self._names[seen.role]
            turn = Turn(role, seen.messages, seen.legal, seen.weight, seen.shortlist)
        rewards = {name: seen.rewards.get(role, 0.0) for role, name in self._names.items()}
        # A game without a clock gets one, so that a lone player can look ahead.
        ticks = self._seat != EVERY_ROLE and all(m.denominator != "tick" for m in self.metrics)
        facts = seen.facts | {"tick": 1.0} if ticks else seen.facts
        return Frame(turn, rewards, facts, seen.advice, seen.memory)

    def scripts(self, role: str) -> Mapping[str, Policy]:
        served = next(served for served, name in self._names.items() if name == role)
        return {name: _advised(name) for name in self._card.scripts[served]}


def _advised(name: str) -> Policy:
    return Script(lambda view, random: view.state.frame.advice[name])
