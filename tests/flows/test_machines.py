"""Two machines on loopback, each given the command that a user would give it."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from mlflow import MlflowClient

from tests.flows.commands import QUICK, command, environment, free_port, history


def two_free_ports():
    while True:
        port = free_port()
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port + 1)):
            return port


def on_two_machines(folder, *second_only):
    words = (
        *QUICK,
        "run_dir=run",
        "launch=ddp",
        "launch.num_machines=2",
        f"launch.main_process_port={two_free_ports()}",
    )

    def machine(rank):
        own = (f"launch.machine_rank={rank}", *second_only * rank)
        return command("coevolve", *words, *own, cwd=folder)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(machine, (0, 1)))


@pytest.mark.slow
def test_two_machines_finish_a_sage_round(tmp_path):
    for result in on_two_machines(tmp_path):
        assert result.returncode == 0, result.stderr
        assert "round 1 defender_replay" in result.stdout
    assert json.loads((tmp_path / "run/manifest.json").read_text())["world_size"] == 2
    assert history(tmp_path / "run")["status"] == "completed"

    client = MlflowClient(f"sqlite:///{tmp_path}/.coevo/mlflow.db")
    experiment = client.get_experiment_by_name("coevo").experiment_id
    (child,) = client.search_runs([experiment], "tags.`coevo.round` = '0'")
    losses = client.get_metric_history(child.info.run_id, "adversary_warm_start/loss")
    assert sorted(loss.step for loss in losses) == [1, 2]
    # Steps that were only filled in after the phase would be younger than its receipt.
    receipt = tmp_path / "run/rounds/000/adversary_warm_start/result.json"
    assert min(loss.timestamp for loss in losses) / 1000 < receipt.stat().st_mtime


@pytest.mark.slow
def test_a_machine_with_other_settings_stops_both(tmp_path):
    for result in on_two_machines(tmp_path, "seed=1"):
        assert result.returncode == 2
        assert "machine 1 has other settings" in result.stderr


@pytest.mark.slow
def test_a_killed_worker_and_a_lost_machine_are_named_and_the_run_goes_on(trackers, tmp_path):
    words = [sys.executable, "-m", "flows.coevolve", *QUICK, "run_dir=run", "retry_delays=[0,0]"]
    words += ["launch=ddp", "launch.num_machines=2", f"launch.main_process_port={two_free_ports()}"]
    variables = environment(PREFECT_API_URL=trackers.url, PREFECT_HOME=str(tmp_path / "home"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    machines = []

    def start(rank):
        own = [*words, trackers.word, f"launch.machine_rank={rank}"]
        machines.append(subprocess.Popen(own, cwd=tmp_path, env=variables, **pipes))
        return machines[-1]

    def until(text):
        assert any(text in line for line in first.stdout)

    try:
        first, second = start(0), start(1)
        until("round 0 adversary_warm_start")
        (torchrun,) = psutil.Process(second.pid).children()
        torchrun.children()[0].kill()
        until("worker 1 was killed by SIGKILL")
        until("round 1 defender_grpo")
        left = psutil.Process(second.pid).children(recursive=True)
        second.kill()
        until("machine 1 was lost")
        assert [p for p in left if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
        again = start(1)
        until("round 1 evaluation")
        assert (first.wait(300), again.wait(60)) == (0, 0)
    finally:
        for machine in machines:
            machine.kill()
            machine.communicate()
    assert history(tmp_path / "run")["status"] == "completed"
