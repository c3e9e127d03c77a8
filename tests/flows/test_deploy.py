"""A deployment, started as Prefect's UI starts it."""

import subprocess
import sys
import time

import httpx
import pytest

from flows import deploy
from tests.flows.commands import QUICK, call, environment, history


def test_a_mistake_is_named_before_it_is_deployed(capsys):
    assert call(deploy, "--cron", "0 3 * * *", "rounds=-1") == 2
    assert "rounds: Input should be" in capsys.readouterr().err


@pytest.mark.slow
def test_a_run_starts_from_the_api_with_other_words(trackers, tmp_path):
    words = [*QUICK, "rounds=0", trackers.word]
    command = [sys.executable, "-m", "flows.deploy", "--name=nightly", "--cron=0 3 29 2 *", *words]
    variables = environment(PREFECT_API_URL=trackers.url, PREFECT_HOME=str(tmp_path / "home"))
    with (
        subprocess.Popen(command, cwd=tmp_path, env=variables) as serving,
        httpx.Client(base_url=trackers.url, trust_env=False) as api,
    ):

        def once(path, ready):
            for _ in range(600):
                if ready(found := api.get(path).json()):
                    return found
                assert serving.poll() is None
                time.sleep(0.5)
            raise TimeoutError(found)

        try:
            served = once("/deployments/name/deployed/nightly", lambda found: "id" in found)
            assert served["parameters"] == {"overrides": words}
            assert served["schedules"][0]["schedule"]["cron"] == "0 3 29 2 *"
            asked = {"parameters": {"overrides": [*words, "run_dir=asked"]}}
            asked["state"] = {"type": "SCHEDULED"}
            run = api.post(f"/deployments/{served['id']}/create_flow_run", json=asked).json()
            ended = once(f"/flow_runs/{run['id']}", lambda found: found["end_time"])
        finally:
            serving.terminate()
    assert ended["state_name"] == "Completed"
    assert history(tmp_path / "asked")["status"] == "completed"
    parents = [flow[3] for flow in trackers.flows(tmp_path / "asked")]
    assert parents == [ended["name"], "asked"]
