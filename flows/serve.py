"""Serve a game over the OpenEnv protocol: `python -m flows.serve env=NAME`."""

import ipaddress
import socket
import sys

from pydantic import Field, PositiveInt

from coevo.config.plan import build_game
from coevo.config.settings import EnvSettings, RunSettings
from coevo.core import Settings, UserError, need_extra, source_of
from coevo.models.settings import ModelSettings
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes
from flows.cli import exits
from flows.cli.command import Command, read_command
from flows.cli.config import CommandSettings, checked, resolved
from flows.cli.overrides import composed

_RUN_KEYS = {*RunSettings.model_fields, *CommandSettings.model_fields}


class ServeSettings(Settings):
    """Serve a game over the OpenEnv protocol, until interrupted.

    `env=NAME` and `env.KEY=VALUE` choose the game as they do for `coevolve`. NAME is opsguard,
    duel, sentinelops, siege, drugtarget, or a game of your own.
    """

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. The server has no authentication."""
    port: int = Field(8000, ge=0, le=65535)
    """0 takes a free one."""
    clients: PositiveInt = 16
    """The most that are connected at once."""


class _Game(Settings):
    env: EnvSettings
    model: ModelSettings


def serve(command: Command[ServeSettings]) -> int:
    given, settings = composed(command.hydra_words)[0], command.settings
    if unknown := [key for key in given if key not in _RUN_KEYS]:
        raise UserError(f"{unknown[0]!s}: there is no such setting; --help lists the keys")
    chosen = checked(_Game, resolved(given, _Game.model_fields))
    need_extra("Serving", "openenv")
    env, game = chosen.env, build_game(chosen.env, chosen.model)
    if env.defender not in game.roles:
        raise UserError(f"env.defender: {env.name} has no role {env.defender!r}, only {game.roles}")
    with _listen(settings.host, settings.port) as listener:
        # One episode now, so that whatever the game loads fails here and not for a client.
        play_episodes(game, make_setups(game, "train", 1, 0), scripted(game))

        import uvicorn

        from coevo.serving.app import game_app
        from flows.tracking.same_user import SameUser

        app = game_app(game, env.name, env.defender, settings.clients)
        host, port = listener.getsockname()[:2]
        address = f"[{host}]" if ":" in host else host
        print(f"Serving {env.name} at http://{address}:{port}", flush=True)
        http: type[SameUser] | str = "auto"
        if not ipaddress.ip_address(host).is_loopback:
            print("Anyone who can reach that address can play: there is no login.", flush=True)
        # A client would read the user's texts, and call the user's code.
        elif source_of(game) or "suite" in env.game_settings or not env.game.startswith("coevo."):
            http = SameUser
        config = uvicorn.Config(app, http=http, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])
    return exits.DONE


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"cannot listen on {host} port {port} ({error.strerror}); change host= or port="
        ) from error


def main() -> None:
    sys.exit(exits.status_of(lambda: serve(read_command(ServeSettings, lambda key: True))))


if __name__ == "__main__":
    main()
