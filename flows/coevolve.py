"""Co-train a defender and an adversary: `python -m flows.coevolve env=opsguard algo=sage`."""

import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from coevo import Run
from coevo.config.settings import RunSettings
from coevo.models.settings import DefenderSettings
from flows.cli import exits
from flows.cli.command import fields_of, help_text
from flows.cli.config import CommandSettings
from flows.cli.overrides import config_dir_in, for_hydra, refuse_changed_in
from flows.cli.plan import plan_of, read_plan
from flows.cli.sweep import end_job
from flows.graph.start import start

__all__ = ["coevolve"]

_GROUPS = ("env", "scale", "model", "algo", "judge", "launch", "tracking", "sweep")


def coevolve(overrides: Sequence[str] = ()) -> Run | None:
    """The command, for a script or a notebook: `coevolve(["env=duel", "seed=1"])`.

    A mistake raises `coevo.UserError`, before anything is stored. A dry run returns None, and so
    does a machine that is not the first.
    """
    return start(plan_of(overrides))


def main() -> None:
    """Co-train a defender and an adversary, then evaluate them.

        coevo coevolve [GROUP=OPTION ...] [KEY=VALUE ...]
        coevo coevolve env=guard env.texts=FILE [defender.model=NAME]
        coevo coevolve env=agent env.suite=MODULE.NAME
        coevo coevolve -m seed=0,1,2 algo=sage,grpo

    Of the groups, `env` is the game, `scale` the size of the run, `model` the base model, `algo`
    the training algorithm, and `launch` the processes. docs/settings.md has every setting.
    Exit status: 0 done, 3 halted by a gate, any other for an error.
    """

    def status(config: DictConfig) -> int:
        refuse_changed_in(config)
        run = start(read_plan(config, HydraConfig.get()))
        return exits.HALTED if run and run.results.status == "halted" else exits.DONE

    @hydra.main(config_path="pkg://conf", config_name="config", version_base="1.3")
    def job(config: DictConfig) -> None:
        end_job(exits.status_of(lambda: status(config)))

    exits.end_with_the_pipe(sys.argv)
    # Hydra's own help takes seconds to list the groups.
    if {"--help", "-h"} & set(sys.argv):
        print(_help(config_dir_in(sys.argv[1:])[0]))
        sys.exit(exits.DONE)
    sys.argv[1:] = for_hydra(sys.argv[1:])
    job()


def _help(config_dir: Path | None) -> str:
    fields = fields_of(RunSettings, only=("seed", "rounds"))
    fields |= fields_of(DefenderSettings, "defender.", ("model", "adapter"))
    fields |= fields_of(CommandSettings, only=("run_dir", "dry_run", "best_response", "hub"))
    lines = [help_text(main, fields), "", "groups:"]
    folders = [Path(str(files("conf"))), *([config_dir] if config_dir else [])]
    for group in _GROUPS:
        options = {file.stem for folder in folders for file in (folder / group).glob("*.yaml")}
        lines.append(f"  {group}: {', '.join(sorted(options))}")
    return "\n".join([*lines, "", "--hydra-help lists Hydra's own options, such as --cfg job."])


if __name__ == "__main__":
    main()
