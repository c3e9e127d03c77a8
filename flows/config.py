"""From Hydra's loose config to a checked request, with mistakes put in words."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeVar

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import Field, ValidationError

from coevo.core import Game, Settings, UserError
from coevo.export.hub import HubSettings
from coevo.launch.needs import check_launch
from coevo.launch.settings import LaunchSettings
from coevo.phases.plan import Job, build_game, plan_best_response, plan_evaluation, plan_rounds
from coevo.phases.settings import RunSettings
from coevo.play.endpoint import CONNECTION
from flows.credentials import refuse_credentials

Checked = TypeVar("Checked", bound=Settings)

OmegaConf.register_new_resolver("first_set", lambda one, other: one or other, replace=True)


class TrackingSettings(Settings):
    dir: Path
    experiment: str = Field(min_length=1)
    log_adapters: bool


class CommandSettings(Settings):
    """Keys that do not decide a run's result, and so may change when it resumes."""

    run_dir: str | None = Field(min_length=1, coerce_numbers_to_str=True)
    dry_run: bool
    best_response: bool
    warm_starts: Path | None
    launch: LaunchSettings
    tracking: TrackingSettings
    hub: HubSettings


@dataclass(frozen=True)
class Request:
    settings: RunSettings
    game: Game[Any]
    rounds: list[list[Job]]
    run_dir: Path
    tracking: TrackingSettings
    dry_run: bool
    hub: HubSettings
    launch: LaunchSettings
    best_response: bool
    warm_starts: Path | None

    @property
    def name(self) -> str:
        """The run's name in the trackers. A sweep's folders are bare numbers."""
        path = self.run_dir.resolve()
        return f"{path.parent.name}/{path.name}" if path.name.isdigit() else path.name

    @property
    def config(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")

    @property
    def jobs(self) -> list[Job]:
        """All that a run which never halts does."""
        evaluation = plan_evaluation(self.settings, self.settings.rounds)
        responses = self.responses(self.settings.rounds)
        return [*(job for jobs in self.rounds for job in jobs), evaluation, *responses]

    def responses(self, last_round: int) -> list[Job]:
        wanted = self.best_response
        return plan_best_response(self.settings, self.game, last_round) if wanted else []


def title(settings: RunSettings) -> str:
    model = "a tiny random model" if settings.model.tiny else settings.model.name
    return f"{settings.env.name}, {settings.algo.name}, seed {settings.seed}, on {model}"


def comparable(config: Mapping[str, Any]) -> dict[str, Any]:
    """What must be the same for a run to resume.

    Settings that are newer than a stored config get their defaults.
    """
    connection = dict.fromkeys(CONNECTION, True)
    free: Any = {"judge": connection, "players": {"__all__": connection}}
    # A best response's rows are named for its budget, so they cannot be mixed up.
    free["response"] = True
    # They change only rounding, and a run that is out of memory needs them changed.
    free["model"] = {"pack_tokens", "activation_checkpointing"}
    settings = checked(RunSettings, config)
    if "url" in settings.env.game_settings:
        free["env"] = connection
    return settings.model_dump(mode="json", exclude=free)


def read_request(config: DictConfig) -> Request:
    """Check the config of the Hydra job that is running."""
    values = resolved(config)
    refuse_credentials(values)
    own = {key: values.pop(key) for key in CommandSettings.model_fields if key in values}
    command = checked(CommandSettings, own)
    settings = run_settings(values)
    import_from(config_dirs())
    game = build_game(settings.env, settings.model)
    rounds = plan_rounds(settings, game)
    if command.best_response:
        plan_best_response(settings, game, settings.rounds)
    check_launch(settings, game, command.launch)
    run_dir = _run_dir(command, settings)
    return Request(
        settings,
        game,
        rounds,
        run_dir,
        command.tracking,
        command.dry_run,
        command.hub,
        command.launch,
        command.best_response,
        command.warm_starts,
    )


def config_dirs() -> list[str]:
    """What `--config-dir` names in the Hydra job that is running."""
    sources = HydraConfig.get().runtime.config_sources
    return [source.path for source in sources if source.provider == "command-line"]


def import_from(folders: Sequence[str]) -> None:
    """A user's game may lie beside its config."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def run_settings(values: Mapping[str, Any]) -> RunSettings:
    _check_sides(values)
    return checked(RunSettings, values)


def resolved(config: DictConfig) -> dict[str, Any]:
    try:
        values = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def checked(kind: type[Checked], values: Mapping[str, Any]) -> Checked:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(map(_in_words, error.errors()))) from error


def _in_words(problem: Mapping[str, Any]) -> str:
    path = list(problem["loc"])
    if path[:1] == ["phases"]:
        # Pydantic puts the phase's kind in the path, where the user has no such key.
        del path[2:3]
    if path[:1] == ["judge"]:
        del path[1:2]
    key = ".".join(map(str, path))
    if problem["type"] == "extra_forbidden":
        return f"{key}: there is no such setting; remove it or correct its name"
    if problem["type"] == "missing":
        # Hydra wants a plus before a new key. Every top-level key is in its config already.
        plus = "+" * (len(path) > 1)
        return f"{key}: is needed; add {plus}{key}=VALUE"
    if path[-1:] in (["url"], ["key_env"], ["endpoint"]):
        # What was given there by mistake may be a key.
        return f"{key}: {problem['msg']}"
    return f"{key}: {problem['msg']} (got {problem['input']!r})"


def _check_sides(values: Mapping[str, Any]) -> None:
    """Ahead of the typed check, which would only say that a role is not a string."""
    match values:
        case {
            "env": {"name": env, "adversary": None},
            "algo": {"name": algo, "warm_start": [*warm_start], "round": [*steps]},
        } if any(isinstance(s, dict) and s.get("role") is None for s in warm_start + steps):
            raise UserError(
                f"algo={algo} trains an adversary, and {env} has none (env.adversary is not set); "
                "use algo=grpo"
            )


def _run_dir(command: CommandSettings, settings: RunSettings) -> Path:
    hydra = HydraConfig.get()
    if hydra.mode == RunMode.MULTIRUN:
        return Path(hydra.sweep.dir) / str(hydra.sweep.subdir)
    if command.run_dir:
        return Path(command.run_dir).expanduser()
    # The suffix keeps apart runs that start in the same second.
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{token_hex(2)}"
    return Path("runs") / f"{settings.env.name}-{settings.algo.name}-{stamp}"
