"""A server that somebody else wrote: its prompt is a template, and its moves are its schema."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from coevo.core import (
    JsonMove,
    Message,
    Metric,
    Policy,
    Scenario,
    Script,
    Setup,
    Turn,
    UserError,
    View,
    write_object,
)
from coevo.core.text import encodable
from coevo.games.remote.connection import Answer
from coevo.games.remote.dialect import PLAYER, Frame
from coevo.games.remote.schemas import every_value, move_schema, narrowed, some_value
from coevo.games.remote.settings import RemoteSettings


class _Templates(SandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A field called `items` or `values` is the field, and not a dictionary's method."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


class Foreign:
    """The dialect of a third-party server. It has no teacher, and its sparring script is random."""

    roles: tuple[str, ...] = (PLAYER,)
    scenarios: tuple[Scenario, ...] = (Scenario("episodes"),)
    metrics: Sequence[Metric] = ()

    def __init__(self, action_schema: Mapping[str, Any], settings: RemoteSettings) -> None:
        if settings.role:
            raise UserError("env.role: only coevo's own servers have roles; remove it")
        self._settings, self._schema = settings, move_schema(action_schema)
        self._legal = JsonMove(json.dumps(self._schema), settings.max_tokens)
        self._shortlist = _listed(self._schema)
        self.max_moves: float = settings.max_steps
        templates = _Templates(undefined=StrictUndefined)
        templates.filters["json"] = partial(json.dumps, ensure_ascii=False)
        self._templates = {}
        for key in ("system", "prompt"):
            try:
                self._templates[key] = templates.from_string(getattr(settings, key))
            except TemplateError as error:
                raise UserError(f"env.{key}: this is no Jinja template: {error}") from error

    def reset(self, setup: Setup) -> Mapping[str, Any]:
        return {**self._settings.reset, "seed": setup.seed}

    def action(self, turn: Turn, move: str) -> Mapping[str, Any] | None:
        return turn.legal.read(move) if isinstance(turn.legal, JsonMove) else None

    def read(self, answer: Answer) -> Frame:
        turn = None
        if not answer.done:
            system, prompt = (self._render(key, answer.observation) for key in self._templates)
            messages = (Message("system", system), Message("user", prompt))
            turn = Turn(PLAYER, messages, self._legal, shortlist=self._shortlist)
            if schema := narrowed(self._schema, answer.observation.get("legal_actions")):
                legal = JsonMove(json.dumps(schema), self._settings.max_tokens)
                turn = replace(turn, legal=legal, shortlist=_listed(schema))
        return Frame(turn, {PLAYER: answer.reward or 0.0}, {"tick": 1})

    def scripts(self, role: str) -> Mapping[str, Policy]:
        return dict.fromkeys(("random", "sparring"), Script(self._random))

    def _random(self, view: View, random: Random) -> str:
        legal = view.turn.legal
        assert isinstance(legal, JsonMove)
        return write_object(some_value(json.loads(legal.schema), random))

    def _render(self, key: str, observation: Mapping[str, Any]) -> str:
        values = {"observation": observation, "schema": self._legal.schema, **observation}
        try:
            return encodable(self._templates[key].render(values))
        except (TemplateError, TypeError, ArithmeticError) as error:
            raise UserError(
                f"env.{key}: {error}. The observation has: {', '.join(map(repr, observation))}"
            ) from error


def _listed(schema: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(map(write_object, every_value(schema)))
