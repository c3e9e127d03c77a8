"""The commands that the release's docs show."""

import sys
from pathlib import Path

import pytest

from coevo.games.duel import Duel
from coevo.serving.app import game_app
from flows import cli, coevolve
from tests.flows.commands import ROOT, call
from tests.flows.configs import settings
from tests.issues.samples import save
from tests.openenv_servers import serving

HERE = Path(__file__).parent
COMMANDS = [line for line in (HERE / "commands.txt").read_text().splitlines() if line[0] != "#"]
GROUPS = {
    "algo": "sage league alternating sequential grpo grpo_replay variety",
    "judge": "classifier none llm",
    "launch": "single ddp zero2 zero3",
    "model": "smollm2-135m smollm2-360m qwen2.5-1.5b qwen2.5-7b tiny",
    "sweep": "seeds coevolution more_mining exploring balanced",
    "tracking": "local",
    "hydra/launcher": "slurm",
}


def test_every_option_of_a_group_is_there():
    for group, options in GROUPS.items():
        assert set(options.split()) <= {path.stem for path in (ROOT / "conf" / group).iterdir()}


def test_a_plus_is_taken_for_a_key_that_has_a_default():
    run = settings("+phases.grpo.lr=0.5", "+opponent_pool=4", "+seed=3", "+env.max_tokens=9")
    found = (run.phases["grpo"].lr, run.opponent_pool, run.seed, run.env.max_tokens)
    assert found == (0.5, 4, 3, 9)


def test_a_name_still_picks_one_of_our_judges_and_phases():
    run = settings("judge.name=none", "phases.replay.kind=warm_start", "scale=gpu")
    assert type(run.judge).__name__ == "NoneJudge"
    assert type(run.phases["replay"]).__name__ == "WarmStartPhase"


@pytest.fixture(scope="module")
def url():
    with serving(game_app(Duel(), "duel", "defender", 16)) as address:
        yield address


@pytest.mark.parametrize("line", COMMANDS)
def test_a_documented_command_makes_its_dry_run(line, url, tmp_path, monkeypatch, capsys):
    for few in ("measure.preview.EPISODES", "play.baselines.CONSTANT_EPISODES"):
        monkeypatch.setattr(f"coevo.{few}", 2)
    monkeypatch.setattr("coevo.measure.preview.COSTLY_EPISODES", 2)
    monkeypatch.chdir(tmp_path)
    save(tmp_path)
    words = line.format(url=url, examples=ROOT / "examples").split()
    assert call(coevolve, *words, "dry_run=true") == 0
    assert "nothing was trained" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("evaluate", "--config-dir best_response"),
        ("compare", "runs scenarios"),
        ("triage", "input output false_reject"),
        ("export", "output roles merge hub.repo hub.private hub.endpoint"),
        ("serve", "port host clients"),
        ("ui", "--dir --mlflow-port --prefect-port"),
    ],
)
def test_every_other_command_offers_its_flags(name, flags, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert call(cli, name, "--help") == 0
    said = capsys.readouterr().out
    assert [flag for flag in flags.split() if flag not in said] == []
