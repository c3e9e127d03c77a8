"""Co-train a defender and an adversary: `python -m flows.coevolve env=opsguard algo=sage`."""

from typing import TYPE_CHECKING

import hydra
from omegaconf import DictConfig

from flows import exits
from flows.config import read_request
from flows.sweep import end_job

if TYPE_CHECKING:
    from flows.run import Run


def coevolve(run: "Run") -> None:
    """The algorithm. Round 0 is the warm start, and `conf/algo` lists the phases of the others."""
    for jobs in run.request.rounds:
        for job in jobs:
            run.phase(job)
            if run.halt:
                break
        run.end_round()
        if run.halt:
            break
    run.evaluate_last_good_round()
    run.best_response()
    run.report()


def _start(config: DictConfig) -> int:
    request = read_request(config)
    # Imported late, so that help and mistakes in the config are answered at once.
    if request.dry_run:
        from flows.dry_run import show_dry_run

        show_dry_run(request)
        return exits.DONE
    from flows.launch import launch

    return launch(coevolve, request)


def main() -> None:
    @hydra.main(config_path="pkg://conf", config_name="config", version_base="1.3")
    def job(config: DictConfig) -> None:
        end_job(exits.status_of(lambda: _start(config)))

    job()


if __name__ == "__main__":
    main()
