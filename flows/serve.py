"""Serve a game over the OpenEnv protocol: `python -m flows.serve env=NAME`."""

import ipaddress
import socket
import sys

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig
from pydantic import Field, PositiveInt

from coevo.config.plan import build_game
from coevo.config.settings import EnvSettings
from coevo.core import Settings, UserError, need_extra, source_of
from coevo.models.settings import ModelSettings
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes
from flows.cli import exits
from flows.cli.config import checked, config_dirs, import_from, resolved
from flows.cli.overrides import for_hydra


class ServeSettings(Settings):
    host: str = Field(min_length=1)
    port: int = Field(ge=0, le=65535)
    clients: PositiveInt
    env: EnvSettings
    model: ModelSettings


def serve(settings: ServeSettings) -> int:
    need_extra("Serving", "openenv")
    env, game = settings.env, build_game(settings.env, settings.model)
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


def _start(config: DictConfig) -> int:
    import_from(config_dirs(HydraConfig.get()))
    return serve(checked(ServeSettings, resolved(config, ServeSettings.model_fields)))


def main() -> None:
    @hydra.main(config_path="pkg://conf", config_name="serve", version_base="1.3")
    def job(config: DictConfig) -> None:
        sys.exit(exits.status_of(lambda: _start(config)))

    sys.argv[1:] = for_hydra(sys.argv[1:])
    exits.end_with_the_pipe(sys.argv)
    job()


if __name__ == "__main__":
    main()
