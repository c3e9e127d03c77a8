"""Settings that a release had: migrated in a stored run, and refused from a user."""

import tarfile
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from coevo import UserError, open_run
from coevo.agents.game import AgentSettings
from coevo.attacks.searched import SearchSettings
from coevo.config.plan import build_game
from coevo.config.settings import EnvSettings, RunSettings
from coevo.phases.dpo import DpoPhase
from coevo.phases.grpo import GrpoPhase
from coevo.phases.miner import MiningSettings
from coevo.phases.replay import ReplayPhase
from coevo.runs.changed_settings import CHANGED, Fixed, Renamed
from coevo.runs.migrate import migrated
from flows import audit, compare, evaluate, export
from tests.flows.commands import call
from tests.flows.configs import plan, settings

HERE = Path(__file__).parent
CLASSES = {
    "agent": AgentSettings,
    "env": EnvSettings,
    "grpo": GrpoPhase,
    "dpo": DpoPhase,
    "replay": ReplayPhase,
}
CLASSES |= {"mining": MiningSettings, "search": SearchSettings}


def settings_class(kind):
    if kind in CLASSES:
        return CLASSES[kind]
    found = vars(import_module(f"coevo.games.{kind}.settings")).items()
    return next(value for name, value in found if name.lower() == f"{kind}settings")


@pytest.mark.parametrize("kind", CHANGED)
def test_the_table_agrees_with_the_classes(kind):
    fields, changes = settings_class(kind).model_fields, CHANGED[kind]
    constants = {name: c.value for name, c in changes.items() if isinstance(c, Fixed)}
    assert {name for name, field in fields.items() if field.exclude_if} <= constants.keys()
    for name, change in changes.items():
        assert (name in fields) == (name in constants)
        assert not isinstance(change, Renamed) or change.successor in fields
    for name, value in constants.items():
        given = settings_class(kind).model_construct()
        settings_class(kind).__pydantic_validator__.validate_assignment(given, name, value)
        assert getattr(given, name) == fields[name].default


def test_every_stored_config_migrates_to_what_it_meant(tmp_path):
    with tarfile.open(HERE / "dc2bb50.tar.gz") as archive:
        files = (entry for entry in archive if entry.name.endswith(".yaml"))
        stored = {
            Path(entry.name).stem: yaml.load(archive.extractfile(entry), yaml.CSafeLoader)
            for entry in files
            if entry.name.startswith("configs/")
        }
    runs = {name: RunSettings.model_validate(migrated(c, tmp_path)) for name, c in stored.items()}
    assert len(runs) == 32
    for name, run in runs.items():
        rewritten = run.model_dump(mode="json")
        assert RunSettings.model_validate(migrated(rewritten, tmp_path)) == run
        if not name.startswith("agent"):
            settings_class(run.env.name).model_validate(run.env.game_settings)
    full = runs["opsguard-full"].phases
    assert (full["grpo"].groups, full["grpo"].mining, full["replay"].mining) == (
        "sampled",
        None,
        None,
    )
    assert full["mining"].replies_only and not full["replay"].newest_first
    assert runs["drugtarget-gpu"].phases["grpo"].explore_at == "arguments"
    assert runs["sentinelops-laptop"].phases["grpo"].for_role("worker").rollout_policy == "teacher"
    assert not build_game(runs["sentinelops-gpu"].env).settings.more_wordings


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """A finished run of the first release, as if a user had set these keys."""
    with tarfile.open(HERE / "c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)

    def edit(env=(), dpo=()):
        config = yaml.safe_load(Path("finished/config.yaml").read_text())
        config["env"] |= env
        config["phases"]["dpo"] |= dpo
        Path("finished/config.yaml").write_text(yaml.safe_dump(config))

    return edit


def test_a_run_keeps_its_own_value_of_a_constant_through_a_rewritten_config(edited):
    edited(env={"reward_escalate": 0.9})
    for _ in range(2):
        resumed = plan("run_dir=finished")
        own = resumed.game.settings
        assert (own.reward_escalate, own.constrained, own.data_version) == (0.9, False, 1)
        assert resumed.settings.phases["evaluation"].search is None
        Path("finished/config.yaml").write_text(yaml.safe_dump(resumed.config))


def test_a_run_of_a_removed_method_is_used_and_never_trained_on(edited):
    edited(dpo={"teacher_samples": 16})
    assert open_run("finished").config["removed_settings"] == {"phases.dpo.teacher_samples": 16}
    assert call(compare, "runs=.") == call(export, "run_dir=finished", "output=out") == 0
    with pytest.raises(UserError, match=r"began with phases\.dpo\.teacher_samples=16"):
        plan("run_dir=finished", "rounds=2")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("phases.replay.doubt=0.1", "write phases.replay.label_smoothing instead"),
        ("+phases.replay.mining.decoys=1", "phases.replay.mining.hard_negative_queries instead"),
        ("phases.grpo.by_role.defender.stand_in=teacher", "by_role.defender.rollout_policy"),
        ("env=guard env.stock=0", "write env.builtin_share instead"),
        ("env.reward_escalate=0.2", "env.reward_escalate was removed, and is always 0.2"),
        ("+phases.grpo.epsilon_high=0.28", "was removed: it had no effect"),
        ("+removed_settings={a:1}", "removed_settings: coevo sets this itself"),
    ],
)
def test_a_typed_key_is_refused_with_its_successor(words, message):
    with pytest.raises(UserError, match=message):
        settings(*words.split())


def test_a_users_file_is_refused_too_but_a_users_game_keeps_its_keys(tmp_path):
    (tmp_path / "recipe").mkdir()
    (tmp_path / "recipe/duel.yaml").write_text("# @package _global_\nphases: {grpo: {twins: 2}}")
    with pytest.raises(UserError, match=r"write phases\.grpo\.reward_samples instead"):
        settings("--config-dir", str(tmp_path), "env=duel")
    assert settings("env.game=mine.Game", "env.screened=3").env.game_settings["screened"] == 3


@pytest.mark.parametrize(
    ("command", "words", "message"),
    [
        (evaluate, "phases.evaluation.search.reused=2", "phases.evaluation.search.transfer"),
        (audit, "output=out env.screened=20", "env.threshold_samples"),
        (audit, "output=out env.reward_right=2", "env.reward_right was removed"),
    ],
)
def test_so_is_a_key_that_is_laid_over_a_stored_run(command, words, message, edited, capsys):
    assert call(command, "run_dir=finished", *words.split()) == 2
    assert message in capsys.readouterr().err
