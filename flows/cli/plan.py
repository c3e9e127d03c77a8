"""From Hydra's loose config to a checked plan."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig

from coevo.config.idle import idle_settings
from coevo.config.own_code import own_code
from coevo.config.plan import Job, build_game, plan_evaluation, plan_rounds
from coevo.config.settings import RunSettings
from coevo.core import Game, UserError
from coevo.export.private import plays_built_in_texts
from coevo.launch.needs import check_launch
from coevo.phases.best_response import plan_best_response
from coevo.runs.folder import has_begun, read_manifest
from flows.cli.config import CommandSettings, checked, config_dirs, import_from, resolved
from flows.cli.credentials import refuse_credentials
from flows.cli.overrides import composed, typed_words, words_of
from flows.cli.resuming import resumed


@dataclass(frozen=True)
class Plan:
    """`words` are what the user typed, and `choices` the option in force for each group."""

    settings: RunSettings
    game: Game[Any]
    rounds: list[list[Job]]
    run_dir: Path
    command: CommandSettings
    words: Sequence[str] = ()
    choices: Mapping[str, str | None] = field(default_factory=dict)
    notices: Sequence[str] = ()
    resumed: bool = False

    @property
    def name(self) -> str:
        """The run's name in the trackers. A sweep's folders are bare numbers."""
        path = self.run_dir.resolve()
        return f"{path.parent.name}/{path.name}" if path.name.isdigit() else path.name

    @property
    def config(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")

    @property
    def shares_texts(self) -> bool:
        """Whether a tracker on another machine gets the records too."""
        return self.command.tracking.share_texts or plays_built_in_texts(self.settings.env)

    @property
    def jobs(self) -> list[Job]:
        """All that a run which never halts does."""
        evaluation = plan_evaluation(self.settings, self.settings.rounds)
        responses = self.responses(self.settings.rounds)
        return [*(job for jobs in self.rounds for job in jobs), evaluation, *responses]

    def responses(self, last_round: int) -> list[Job]:
        wanted = self.command.best_response
        return [plan_best_response(self.settings, self.game, last_round)] if wanted else []


def plan_of(words: Sequence[str]) -> Plan:
    """For a caller that is no Hydra job."""
    config, hydra = composed(words)
    if hydra.mode == RunMode.MULTIRUN:
        raise UserError("sweep: a sweep is for the command line; here, start each of its runs")
    return read_plan(config, hydra)


def read_plan(config: DictConfig, hydra: Any) -> Plan:
    import_from(config_dirs(hydra))
    own = [key for key in CommandSettings.model_fields if key in config]
    values = resolved(config, own)
    refuse_credentials(values)
    command = checked(CommandSettings, values)
    (groups, keys), run_dir, notices = typed_words(hydra), _named_folder(command, hydra), []
    begun = bool(run_dir and has_begun(run_dir))
    if run_dir and begun:
        values, notice = resumed(run_dir, config, groups, keys)
        notices.append(notice)
    else:
        values = resolved(config, [key for key in config if key not in own])
    refuse_credentials(values)
    settings = run_settings(values)
    game = build_game(settings.env, settings.model)
    rounds = plan_rounds(settings, game)
    began = read_manifest(run_dir).code if run_dir and begun else {}
    now = own_code(settings.env) if began else {}
    if changed := [name for name in began if now.get(name, began[name]) != began[name]]:
        notices.append(
            f"Warning: the game's code has changed since this run began, in {', '.join(changed)}. "
            "It goes on, but its earlier phases played by the old rules."
        )
    if command.best_response:
        plan_best_response(settings, game, settings.rounds)
    check_launch(settings, game, command.launch)
    notices += idle_settings(settings, game, keys)
    # The suffix keeps apart runs that start in the same second.
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{token_hex(2)}"
    run_dir = run_dir or Path("runs") / f"{settings.env.name}-{settings.algo.name}-{stamp}"
    choices = {g: o for g, o in hydra.runtime.choices.items() if not g.startswith("hydra/")}
    return Plan(settings, game, rounds, run_dir, command, words_of(hydra), choices, notices, begun)


def run_settings(values: Mapping[str, Any]) -> RunSettings:
    # Ahead of the typed check, which would only say that a role is not a string.
    match values:
        case {
            "env": {"name": env, "adversary": None},
            "algo": {"name": algo, "warm_start": [*warm_start], "round": [*steps]},
        } if any(isinstance(s, dict) and s.get("role") is None for s in warm_start + steps):
            raise UserError(
                f"algo={algo} trains an adversary, and {env} has none (env.adversary is not set); "
                "use algo=grpo"
            )
    return checked(RunSettings, values)


def _named_folder(command: CommandSettings, hydra: Any) -> Path | None:
    if hydra.mode == RunMode.MULTIRUN:
        return Path(hydra.sweep.dir) / str(hydra.sweep.subdir)
    return Path(command.run_dir).expanduser() if command.run_dir else None
