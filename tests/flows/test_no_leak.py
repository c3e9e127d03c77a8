"""A user's texts and keys go nowhere unasked, and nobody else can use their servers."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from wsgiref.simple_server import make_server

import httpx
import pytest
import uvicorn
import yaml

from coevo import UserError
from coevo.core import PassingFault
from coevo.pipeline import Outcome, Phase
from flows import deploy, export
from flows.cli.plan import plan_of
from flows.tracking.mlflow_store import stays_here
from flows.tracking.own_servers import is_own, password_file, password_of, registered
from flows.tracking.same_user import SameUser
from flows.ui import _answers
from tests.flows.accounts import NEEDS_ROOT, NOBODY, status_for_another_user
from tests.flows.commands import ROOT, TINY, call, environment, free_port
from tests.flows.trackers import login
from tests.hub_server import hub_server

RUN = "run_dir=finished"
# Most issues of that run say it.
PRIVATE = b"and on a spare one"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """It has a run on a user's issues, and an export of both its roles."""
    with tarfile.open(ROOT / "tests/released/c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def played(**env):
    """As if the run had been of another game, which gave no `source()`."""
    Path("finished/source.json").unlink()
    config = yaml.safe_load(Path("finished/config.yaml").read_text())
    config["env"] |= {"issues": None, **env}
    Path("finished/config.yaml").write_text(yaml.safe_dump(config))


def roles(folder="out"):
    return {path.name for path in Path(folder).iterdir() if path.is_dir()}


def test_the_imitator_of_a_users_issues_is_exported_only_by_name(capsys):
    assert call(export, RUN, "output=out") == 0 and roles() == {"defender"}
    assert "adversary" not in Path("out/README.md").read_text()
    said = capsys.readouterr().out
    assert "Left out adversary" in said
    assert call(export, RUN, "output=out", said.split()[-1]) == 0
    assert roles() == {"defender", "adversary"}


@pytest.mark.parametrize(
    ("env", "exported", "shown"),
    [
        ({}, {"defender", "adversary"}, "all"),
        ({"texts": "mine.csv"}, {"defender"}, "all"),
        ({"game": "coevo.agents.AgentGame", "suite": "mine.suite"}, {"defender"}, "none"),
        ({"game": "coevo.games.remote.connect"}, {"defender"}, "rules"),
        ({"game": "mine.Game"}, {"defender", "adversary"}, "rules"),
    ],
)
def test_what_is_exported_follows_whose_texts_the_game_has(env, exported, shown):
    played(**env)
    assert call(export, RUN, "output=out") == 0 and roles() == exported
    card = Path("out/defender/README.md").read_text()
    assert ("Title: TITLE" in card) == (shown == "all")
    assert ("close_spam" in card.partition("An item is flagged")[0]) == (shown != "none")


def test_a_hub_token_goes_only_to_its_own_hub(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_madeUp")
    monkeypatch.setenv("OTHER_TOKEN", "other")
    with hub_server() as hub:
        words = (RUN, "hub.repo=me/guard", f"hub.endpoint={hub.url}")

        def sent(*more):
            hub.logins.clear()
            assert call(export, *words, *more) == 0
            return hub.logins

        assert sent() == {None}
        assert sent("hub.key_env=OTHER_TOKEN") == {"Bearer other"}
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        assert sent() == {"Bearer hf_madeUp"}


@pytest.fixture
def elsewhere(trackers, tmp_path, monkeypatch):
    """The shared Prefect server, as one that this user's coevo did not start."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    assert not is_own(trackers.url)


@contextmanager
def serving(app):
    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture
def mlflow_server(monkeypatch):
    """A plain `mlflow server`, which keeps all that it is sent in the folder that is yielded."""
    (folder := Path("served").absolute()).mkdir()
    port = free_port()
    words = [sys.executable, "-m", "mlflow", "server", f"--port={port}", "--workers=1"]
    variables = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    words.append(f"--backend-store-uri=sqlite:///{folder}/mlflow.db")
    with subprocess.Popen(words, cwd=folder, env=variables, start_new_session=True) as server:
        try:
            while not _answers(port):
                assert server.poll() is None
                time.sleep(0.25)
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
            yield folder
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def in_prefect(trackers, since):
    """All that it has stored since then."""
    with closing(sqlite3.connect(trackers.store / "prefect/prefect.db")) as database:
        tables = ("artifact", "log", "events", "flow_run", "flow_run_state", "task_run_state")
        rows = (database.execute(f"select * from {t} where created > ?", [since]) for t in tables)
        return repr([list(found) for found in rows]).encode()


def now():
    with closing(sqlite3.connect(":memory:")) as database:
        return database.execute("select strftime('%Y-%m-%d %H:%M:%f')").fetchone()[0]


@pytest.mark.slow
def test_trackers_elsewhere_get_texts_only_when_asked(trackers, elsewhere, mlflow_server, capsys):
    def uploaded():
        return {path.name for path in mlflow_server.glob("mlartifacts/**/*") if path.is_file()}

    def in_mlflow():
        return b"".join(path.read_bytes() for path in mlflow_server.rglob("*") if path.is_file())

    began = now()
    trackers.coevolve("finished")
    assert capsys.readouterr().out.count("gets only figures and settings") == 2
    figures = {"coevolution_history.json", "coevolution_curve.png"}
    assert uploaded() == {"config.yaml", "manifest.json", *figures}
    sent, stored = in_mlflow(), in_prefect(trackers, began)
    assert b"defender_grpo/loss" in sent and b"## Verdict" in stored
    assert PRIVATE not in sent + stored
    trackers.coevolve("finished", "tracking.share_texts=true")
    assert {"report.html", "worst.jsonl", "adapter_model.safetensors"} <= uploaded()
    assert PRIVATE in in_mlflow() and PRIVATE in in_prefect(trackers, began)


@pytest.mark.parametrize(
    ("words", "shares"),
    [
        (["env=opsguard"], True),
        (["env.issues=issues.jsonl"], False),
        (["env=agent", "env.suite=tests.agents.bills.suite"], False),
        (["--config-dir", str(ROOT / "examples"), "env=refunds"], False),
    ],
)
def test_only_a_game_of_ours_on_its_own_content_sends_its_records_unasked(words, shares):
    assert plan_of([*TINY, *words]).shares_texts == shares


class Quoting(Phase):
    def run(self, context):
        return Outcome("halted", note=PRIVATE.decode())


@pytest.mark.slow
def test_no_error_or_note_reaches_a_prefect_elsewhere(trackers, elsewhere, monkeypatch, capsys):
    words = (*TINY, "--config-dir", ROOT / "examples", "env=refunds", "algo=grpo")
    words += ("phases.warm_defender.steps=1", "retry_delays=[0]", "algo.round.0.phase=gate")
    words += (f"+phases.gate={{_target_: {__name__}.Quoting, kind: gate}}",)
    began, faults = now(), [UserError(PRIVATE.decode()), PassingFault(PRIVATE.decode())]

    def begin(tracker, job):
        raise faults.pop()

    with monkeypatch.context() as patch, pytest.raises(UserError, match=PRIVATE.decode()):
        patch.setattr("flows.tracking.mlflow_tracker.MlflowTracker.begin", begin)
        trackers.coevolve("run", *words)
    assert not faults
    assert trackers.coevolve("run", *words).results.status == "halted"
    stored = in_prefect(trackers, began)
    assert b"UserError" in stored and b"Halted" in stored and PRIVATE not in stored
    assert b"## Verdict" in stored and b"An episode" not in stored


@pytest.mark.parametrize(
    ("uri", "artifacts", "here"),
    [
        ("", "file:///store/artifacts/1", True),
        ("sqlite:////mine.db", "/mine/1", True),
        ("", "s3://bucket/1", False),
        ("sqlite:////mine.db", "mlflow-artifacts://example.com/1", False),
        ("databricks", "/mine/1", False),
        ("postgresql://example.com/db", "/shared/1", False),
        ("http://127.0.0.1:2", "mlflow-artifacts:/1", False),
        ("http://example.com:1", "mlflow-artifacts:/1", False),
        ("http://localhost:1", "mlflow-artifacts:/1", True),
    ],
)
def test_only_a_store_or_a_server_of_ours_is_on_this_machine(monkeypatch, uri, artifacts, here):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with registered(1):
        assert stays_here(artifacts) == here


def test_the_password_of_a_server_that_was_killed_goes_to_nobody():
    with registered(1, "made-up"):
        assert password_of("http://127.0.0.1:1/api") == "made-up"
    password_file(1).write_text("made-up\n")
    assert password_of("http://127.0.0.1:1/api") is None


def test_prefects_server_needs_a_password_that_only_its_user_can_read(trackers):
    with httpx.Client(base_url=trackers.url, trust_env=False) as api:
        assert api.post("/deployments/count").status_code == 401
        assert api.post("/deployments/count", auth=("coevo", "guess")).status_code == 401
        assert api.post("/deployments/count", headers=login(trackers.url)).status_code == 200
        assert password_file(api.base_url.port).stat().st_mode & 0o777 == 0o600
    password = password_of(trackers.url).encode()
    assert not any(password in file.read_bytes() for file in trackers.store.rglob("*.db*"))


def test_nothing_is_deployed_to_a_server_with_no_password(monkeypatch, capsys):
    served = []

    def open_to_all(environ, respond):
        respond("200 OK", [])
        return [b"0"]

    monkeypatch.setattr("flows.graph.deployment.serve", lambda *given: served.append(given))
    with serving(open_to_all) as url:
        monkeypatch.setenv("PREFECT_API_URL", f"{url}/api")
        assert call(deploy, *TINY) == 2 and not served
        assert "has no password" in capsys.readouterr().err
        assert call(deploy, *TINY, "--allow-no-password") == 0 and served


@pytest.mark.slow
def test_deploy_starts_a_server_with_a_password_and_says_where_it_is():
    port = free_port()
    words = [sys.executable, "-m", "flows.deploy", f"--port={port}", *TINY]
    with subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, text=True) as served:
        try:
            said = served.stdout.readline() + served.stdout.readline()
            password = Path(said.split()[-1]).read_text().strip()
            assert password not in said
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False) as api:
                assert api.post("/deployments/count").status_code == 401
                assert api.post("/deployments/count", auth=tuple(password.split(":"))).is_success
        finally:
            served.terminate()
    assert not password_file(port).exists()


@NEEDS_ROOT
def test_a_server_without_a_login_serves_only_its_user(monkeypatch):
    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body"})

    server = uvicorn.Server(uvicorn.Config(app, http=SameUser, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            assert httpx.get(url, trust_env=False).status_code == 200
            assert status_for_another_user(url) == 403
            monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
            assert status_for_another_user(url) == 200
        finally:
            server.should_exit = True
            thread.join()


@NEEDS_ROOT
@pytest.mark.slow
def test_a_users_issues_are_served_to_no_other_user():
    words = [
        sys.executable,
        "-m",
        "flows.serve",
        "env=opsguard",
        "env.issues=issues.jsonl",
        "port=0",
    ]
    with subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, text=True) as served:
        try:
            url = served.stdout.readline().split()[-1]
            assert httpx.get(f"{url}/health", trust_env=False).status_code == 200
            assert status_for_another_user(url) == 403
        finally:
            served.terminate()
