"""Ordinary paths, pipes, proxies and machines."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from coevo import UserError, share_of
from coevo.config.rehearsal import rehearse
from flows.cli.logfile import output_to
from flows.cli.overrides import for_hydra
from flows.tracking.mlflow_store import open_experiment
from flows.tracking.servers import check_experiment
from tests import tiny
from tests.chat_server import chat_server
from tests.flows.commands import ROOT, dead_server, environment
from tests.flows.configs import plan
from tests.issues import samples

NAMES = [
    "my runs/é",
    "a[1]",
    "(old)",
    "a,b",
    "lr=3",
    "2026.10",
    "007",
    "true",
    "it's",
    "a#b",
    "{x}",
    "1e3",
]


def test_a_path_reaches_the_config_as_typed():
    words = [
        w for name in NAMES for w in for_hydra([f"tracking.dir={name}", f"+env.issues={name}"])
    ]
    values = [override.value() for override in OverridesParser.create().parse_overrides(words)]
    assert values == [name for name in NAMES for _ in range(2)]


@pytest.mark.parametrize("name", ["my runs/é", "007", "{x}"])
def test_a_path_works_as_typed(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(samples.save(tmp_path)).rename(name)
    found = plan(
        f"run_dir={name}x/{name}", f"tracking.dir={name}", f"+env.issues={name}", "model=tiny"
    )
    assert (found.run_dir, found.command.tracking.dir) == (Path(f"{name}x/{name}"), Path(name))
    assert found.settings.env.game_settings["issues"] == name


def test_what_hydra_read_before_it_still_reads():
    def as_typed(words):
        return [word.removeprefix("++") for word in for_hydra(words)]

    kept = [
        "run_dir='a b'",
        r"run_dir=a\ b",
        "env.issues=null",
        "run_dir=${oc.env:HOME}/a",
        "roles=[a,b]",
    ]
    assert as_typed(kept) == kept
    assert as_typed(["-m", "env.issues=a.csv,2026.10"]) == ["env.issues=a.csv,'2026.10'", "-m"]
    assert as_typed(["seed=1", "--config-dir", "a=b", "env=x"]) == [
        "seed=1",
        "env=x",
        "--config-dir",
        "a=b",
    ]


@pytest.mark.parametrize(
    "word", ["rounds=true", "phases.grpo.lr=true", "retry_delays=[true]", "env.max_tokens=true"]
)
def test_true_is_no_number(word):
    with pytest.raises(UserError, match=r"^[\w.]+: give a number, and not true or false"):
        plan(word)


@pytest.mark.parametrize("env", ["opsguard", "duel", "sentinelops", "siege", "drugtarget", "guard"])
def test_the_full_scale_splits_among_eight_workers(env):
    assert plan(f"env={env}", "scale=full", "launch=ddp", "launch.processes=8")


@pytest.mark.parametrize(
    "words", [["env=duel", "--config-dir", "examples", "dry_run=true"], ["--help"]]
)
def test_a_closed_pipe_ends_a_command_quietly(words):
    line = [sys.executable, "-m", "flows.coevolve", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, cwd=ROOT, env=environment(), **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() in (141, -13)


def test_loopback_is_reached_past_a_proxy():
    with chat_server(lambda messages: "") as server, dead_server() as proxy:
        body = {"messages": []}
        ask = f"import flows, httpx; print(httpx.post({server.url!r}, json={body}).status_code)"
        env = environment(HTTP_PROXY=f"http://{proxy}", NO_PROXY="example.com", no_proxy="")
        assert subprocess.check_output([sys.executable, "-c", ask], env=env).strip() == b"404"


def test_artifacts_follow_a_moved_project(tmp_path):
    client, experiment = open_experiment(tmp_path / "old é/.coevo", "coevo")
    earlier = client.create_run(experiment).info.run_id
    shutil.move(tmp_path / "old é", tmp_path / "new")
    client, experiment = open_experiment(tmp_path / "new/.coevo", "coevo")
    for run in (earlier, client.create_run(experiment).info.run_id):
        client.log_text(run, "text", "note.txt")
    assert len([*(tmp_path / "new").rglob("note.txt")]) == 2 and not (tmp_path / "old é").exists()


def test_databricks_needs_a_path(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "databricks://work")
    check_experiment("/Users/me/coevo")
    with pytest.raises(UserError, match="/Users/YOUR_LOGIN/coevo"):
        check_experiment("coevo")


def test_a_token_in_the_trackers_address_is_not_logged(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:9/?a=1&token=made%2Bup-token")
    with output_to(tmp_path / "log"):
        logging.getLogger("urllib3").warning("Retrying %s", "/?token=made+up-token/api/2.0")
    assert caplog.messages == ["Retrying /?token=[key]/api/2.0"]


def test_a_game_with_an_empty_test_split_is_refused_before_training():
    class Few(tiny.Signals):
        def start(self, setup):
            return share_of([*self.answers, *self.answers[:2]], setup.split)[0]

    with pytest.raises(UserError, match=r"test split.*test_places.py.*six items"):
        rehearse(Few())


@pytest.mark.slow
def test_a_game_in_the_current_folder_is_found_under_a_safe_path():
    words = "coevolve", "env=agent", "env.suite=inbox.suite", "dry_run=true"
    done = subprocess.run(
        [Path(sys.executable).with_name("coevo"), *words],
        cwd=ROOT / "examples",
        env=environment(PYTHONSAFEPATH="1"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "read_mail" in done.stdout, done.stderr
