"""A run's phases in one process or in two workers, with no tracker."""

import pytest

from coevo.config.plan import build_game, plan_evaluation, plan_rounds
from coevo.launch.runners import open_runner
from coevo.launch.settings import LaunchSettings
from coevo.runs.records import read_records
from coevo.runs.results import STEPS, StepMetrics, latest_adapters
from tests import tiny


def run(config, launch, folder, like=None, kinds=None, on_progress=lambda *progress: None):
    """With `like`, each phase starts from that run's adapters, so that rounding cannot add up."""
    game, done = build_game(config.env, config.model), []
    jobs = [*(j for jobs in plan_rounds(config, game) for j in jobs), plan_evaluation(config, 1)]
    workers = LaunchSettings(name=launch, processes=1 if launch == "single" else 2)
    folder.mkdir(exist_ok=True)
    with open_runner(config, game, workers, folder, print) as runner:
        assert runner.world_size == workers.processes
        for job in (job for job in jobs if not kinds or job.settings.kind in kinds):
            done.append(runner.run(job, (like or done)[: len(done)], on_progress))
    return done


def assert_same_updates(split, alone):
    for index, (ours, theirs) in enumerate(zip(split, alone, strict=True)):
        if not theirs.adapter:
            continue
        steps = [read_records(result.folder / STEPS, StepMetrics) for result in (ours, theirs)]
        # Both optimisers ignore the gradient's scale, so the weights alone would not show it.
        for name in ("loss", "grad_norm"):
            found, expected = (series[0].metrics[name] for series in steps)
            assert found == pytest.approx(expected, rel=1e-3, abs=1e-5), (ours.name, name)
        assert len(steps[0]) == len(steps[1])
        start = latest_adapters(alone[:index]).get(theirs.role)
        # A new adapter's B matrices are 0.
        before = tiny.weights(start, "lora_B") if start else 0
        updates = (tiny.weights(result.adapter, "lora_B") - before for result in (ours, theirs))
        assert tiny.relative_error(*updates) < 0.03, ours.name
