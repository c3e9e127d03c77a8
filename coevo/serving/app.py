"""The web application that serves a game."""

from functools import partial
from threading import Lock
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from openenv.core.env_server import create_fastapi_app

from coevo.core import Game, Remembering, UserError
from coevo.core.wire import CARD_PATH, Card
from coevo.serving.environment import GameAction, GameEnvironment, GameObservation


def game_app(game: Game[Any], name: str, seat: str, clients: int) -> FastAPI:
    """For up to `clients` at once, who play the role `seat` unless they ask for another."""
    card = Card(
        name=name,
        seat=seat,
        scripts={role: tuple({"random": None, **game.scripts(role)}) for role in game.roles},
        scenarios=game.scenarios,
        metrics=tuple(game.metrics()),
        remembers=isinstance(game, Remembering),
    )
    environment = partial(GameEnvironment, game, card, Lock())
    app: FastAPI = create_fastapi_app(
        environment, GameAction, GameObservation, max_concurrent_envs=clients, env_name=name
    )

    @app.get(CARD_PATH)
    def describe() -> Card:
        return card

    @app.exception_handler(UserError)
    def refuse(request: Request, error: UserError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, status_code=400)

    return app
