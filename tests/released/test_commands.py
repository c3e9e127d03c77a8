"""The commands that the release's docs show."""

import sys
import tarfile
from pathlib import Path

import pytest

from coevo.config.plan import build_game, plan_rounds
from flows import cli
from tests.flows.commands import ROOT, call
from tests.flows.configs import settings

HERE = Path(__file__).parent
COMMANDS = [line for line in (HERE / "commands.txt").read_text().splitlines() if line[0] != "#"]
GROUPS = {
    "algo": "sage league alternating sequential grpo grpo_replay variety",
    "judge": "classifier none llm",
    "launch": "single ddp zero2 zero3",
    "model": "smollm2-135m smollm2-360m qwen2.5-1.5b qwen2.5-7b tiny",
    "sweep": "seeds coevolution",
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
    run = settings(
        "judge.name=none",
        "phases.mining.kind=validation",
        "scale=laptop",
        "phases.mining.episodes=2",
    )
    assert type(run.judge).__name__ == "NoneJudge"
    assert type(run.phases["mining"]).__name__ == "ValidationPhase"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The release's folder, with its forwarding recipes. Only its YAML is read here."""
    home = tmp_path_factory.mktemp("released")
    with tarfile.open(HERE / "dc2bb50-examples.tar.gz") as archive:
        archive.extractall(home, filter="data")
    return str(home / "examples")


@pytest.mark.parametrize("line", COMMANDS)
def test_a_documented_command_is_accepted(line, examples):
    words = line.format(url="http://127.0.0.1:1", examples=examples).split()
    # A sweep's first job, without the words that only a launcher reads.
    words = [w if "[" in w else w.split(",")[0] for w in words if not w.startswith(("-m", "hydra"))]
    if "sweep=coevolution" in words:
        words.append("warm_starts=null")
    assert settings(*words).rounds


@pytest.mark.parametrize(
    "scale",
    ["laptop", *(pytest.param(s, marks=pytest.mark.slow) for s in ("smoke", "gpu", "full"))],
)
def test_the_released_examples_keep_their_recipes(scale, examples, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    words = ("--config-dir", examples, f"scale={scale}")
    agent = settings("env.suite=inbox.suite", "env=agent", f"scale={scale}")
    assert settings(*words, "env=inbox").phases == agent.phases
    run = settings(*words, "env=refunds", "algo=thrifty")
    assert plan_rounds(run, build_game(run.env))[1][1].name == "clerk_drill"
    assert run.phases["grpo"].for_role("cheat").lookahead == (scale in ("smoke", "laptop"))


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
