"""Run folders that are damaged, or someone else's. They start as the release stored them."""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing

import pytest
import yaml
from omegaconf import OmegaConf

from coevo import UserError
from coevo.runs.commits import checksum
from coevo.runs.trust import ADOPTED
from flows import audit, coevolve, compare, evaluate, export, triage, trust
from tests.flows.commands import KEY, ROOT, call, command
from tests.flows.configs import plan

RUN = "run_dir=finished"
COMMANDS = {
    "resume": (coevolve, RUN, "dry_run=true"),
    "evaluate": (evaluate, RUN),
    "export": (export, RUN, "output=out"),
    "triage": (triage, RUN, "input=issues.jsonl", "output=out.csv"),
    "audit": (audit, RUN, "output=out"),
    "compare": (compare, "runs=finished"),
}
JUDGE = {"name": "llm", "url": "http://127.0.0.1:9/v1", "model": "m", "key_env": "MY_KEY"}


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    # The command line is Hydra's, which a process can start only once.
    monkeypatch.setattr(coevolve, "main", lambda: sys.exit(resume()))
    return tmp_path / "finished"


def resume():
    return coevolve.exits.status_of(lambda: plan(*sys.argv[1:]) and 0)


def edit(run, **changes):
    config = OmegaConf.create(yaml.safe_load((run / "config.yaml").read_text()))
    for key, value in changes.items():
        OmegaConf.update(config, key.replace("__", "."), value, merge=False)
    (run / "config.yaml").write_text(yaml.safe_dump(OmegaConf.to_container(config)))


def refused(capsys, name, message):
    assert call(*COMMANDS[name]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("change", [{"role": "../../victim"}, {"adapter": "../victim/adapter"}])
def test_no_stored_name_leads_out_of_its_folder(run, tmp_path, capsys, change):
    players = run / "rounds/001/evaluation/players.jsonl"
    players.write_text(json.dumps(json.loads(players.read_text().splitlines()[0]) | change))
    receipt = json.loads(players.with_name("result.json").read_text())
    receipt["files"]["players.jsonl"] = checksum(players)
    players.with_name("result.json").write_text(json.dumps(receipt))
    (tmp_path / "victim").mkdir()
    (tmp_path / "victim/kept").touch()
    assert call(export, RUN) == 2 and "players.jsonl is damaged" in capsys.readouterr().err
    assert (tmp_path / "victim/kept").exists()


def test_a_link_out_of_the_folder_is_not_followed(run, tmp_path, capsys):
    (tmp_path / "victim").mkdir()
    (run / "export").symlink_to(tmp_path / "victim")
    assert call(export, RUN) == 2 and "follow its link 'export'" in capsys.readouterr().err
    assert not any((tmp_path / "victim").iterdir())


@pytest.mark.parametrize("name", ["resume", "evaluate", "audit"])
@pytest.mark.parametrize(
    "game",
    [
        "subprocess.run",
        "coevo.export.folders.shutil.rmtree",
        "coevo.runs.records.write_json",
        "pytest.__main__.x",
    ],
)
def test_only_a_game_is_called(run, capsys, name, game):
    edit(run, env={"name": "x", "game": game, "defender": "defender", "args": ["touch", "called"]})
    refused(capsys, name, "coevo trust run_dir=finished")
    assert not (run.parent / "called").exists()


def test_nothing_is_imported_from_a_run_folder(run, capsys):
    for name in ("planted", "yaml"):
        (run / f"{name}.py").write_text(f"open({str(run / 'imported')!r}, 'w')")
    edit(run, env__game="finished.planted.Game")
    refused(capsys, "evaluate", "from which nothing is imported")
    edit(run, env__game="planted.Game")
    assert "cannot import" in command("evaluate", "run_dir=.", cwd=run).stderr
    assert not (run / "imported").exists()


def test_a_stored_config_reads_no_variable(run, capsys):
    edit(run, model__name="${oc.env:HOME}")
    refused(capsys, "evaluate", "read this machine's variables")


def test_remote_code_needs_trust_which_holds_until_the_setting_changes(run, capsys):
    edit(run, model__trust_remote_code=True)
    for name in ("resume", "evaluate", "export", "triage", "audit"):
        refused(capsys, name, "run code from the repository of")
    assert call(trust, RUN) == call(*COMMANDS["resume"]) == 0
    edit(run, model__name="someone/else")
    refused(capsys, "export", "someone/else")


def test_a_key_goes_only_to_an_address_that_is_typed_or_tracked(run, capsys, monkeypatch):
    edit(run, judge=JUDGE)
    monkeypatch.setenv("MY_KEY", KEY)
    refused(capsys, "resume", "send your 'MY_KEY' to 'http://127.0.0.1:9/v1'")
    assert plan(RUN, "judge=llm", *(f"judge.{k}={JUDGE[k]}" for k in ("url", "model", "key_env")))
    (run.parent / ".coevo").mkdir()
    with closing(sqlite3.connect(".coevo/mlflow.db", isolation_level=None)) as db:
        for table in ("tags", "params"):
            db.execute(f"create table {table} (run_uuid, key, value)")
        run_id = json.loads((run / "manifest.json").read_text())["id"]
        db.execute("insert into tags values (1, 'coevo.id', ?)", [run_id])
        db.executemany(
            "insert into params values (1, ?, ?)", [(f"judge.{k}", v) for k, v in JUDGE.items()]
        )
        assert plan(RUN)
        edit(run, judge__url="http://127.0.0.1:10/v1")
        refused(capsys, "resume", "127.0.0.1:10")
        edit(run, judge=JUDGE)
        db.execute("insert into tags values (1, ?, 'true')", [ADOPTED])
        refused(capsys, "resume", "coevo trust")


def test_the_key_that_the_release_gave_every_judge_is_sent_only_if_it_is_asked_for(
    run, monkeypatch
):
    edit(run, judge=JUDGE | {"key_env": "OPENAI_API_KEY"})
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert plan(RUN).settings.judge.key_env is None
    typed = (f"judge.{key}={JUDGE[key]}" for key in ("url", "model"))
    asked = plan(RUN, "judge=llm", *typed, "judge.key_env=OPENAI_API_KEY")
    assert asked.settings.judge.key_env == "OPENAI_API_KEY"


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"env": [1]}, "config.yaml is damaged: env"),
        ({"lora__alpha": 7}, "config.yaml has lora.alpha 7"),
    ],
)
def test_a_damaged_or_edited_config_is_named(run, capsys, name, changes, message):
    edit(run, **changes)
    refused(capsys, name, message)


@pytest.mark.parametrize("name", ["evaluate", "triage", "audit"])
def test_a_missing_source_is_named(run, capsys, name):
    (run / "source.json").unlink()
    refused(capsys, name, "source.json is missing")


@pytest.mark.slow
def test_an_own_run_is_trusted_and_warns_once_its_code_has_changed(tmp_path, trackers):
    home = shutil.copytree(ROOT / "examples", tmp_path / "mine")
    game = home / "changing.py"
    game.write_text("from refunds import Refunds as Game\n")
    words = "--config-dir", home, "env=refunds", "env.game=changing.Game", "rounds=0"
    own = tmp_path / "a, b=[é] 2026.10"
    trackers.coevolve(
        own, *map(str, words), "model=tiny", "scale=smoke", "+model.trust_remote_code=true"
    )
    assert not any("changed" in notice for notice in plan(f"run_dir={own}").notices)
    game.write_text(game.read_text() + "RULES = 2\n")
    assert "changed since this run began, in changing" in " ".join(plan(f"run_dir={own}").notices)
    shutil.rmtree(tmp_path / "state")
    assert plan(f"run_dir={own}", trackers.word)
    with pytest.raises(UserError, match="coevo trust"):
        plan(f"run_dir={own}")
