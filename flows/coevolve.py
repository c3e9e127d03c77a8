"""Co-train a defender and an adversary: `python -m flows.coevolve env=opsguard algo=sage`."""

import sys
from collections.abc import Sequence

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from coevo import Run
from flows.cli import exits
from flows.cli.overrides import for_hydra
from flows.cli.plan import plan_of, read_plan
from flows.cli.sweep import end_job
from flows.graph.start import start

__all__ = ["coevolve"]


def coevolve(overrides: Sequence[str] = ()) -> Run | None:
    """The command, for a script or a notebook: `coevolve(["env=duel", "seed=1"])`.

    A mistake raises `coevo.UserError`, before anything is stored. A dry run returns None, and so
    does a machine that is not the first.
    """
    return start(plan_of(overrides))


def main() -> None:
    def status(config: DictConfig) -> int:
        run = start(read_plan(config, HydraConfig.get()))
        return exits.HALTED if run and run.results.status == "halted" else exits.DONE

    @hydra.main(config_path="pkg://conf", config_name="config", version_base="1.3")
    def job(config: DictConfig) -> None:
        end_job(exits.status_of(lambda: status(config)))

    sys.argv[1:] = for_hydra(sys.argv[1:])
    exits.end_with_the_pipe(sys.argv)
    job()


if __name__ == "__main__":
    main()
