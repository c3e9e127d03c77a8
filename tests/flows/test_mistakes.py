"""Commands that train nothing: mistakes, help and dry runs."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.flows.commands import KEY, command, dead_server, environment

HEAVY = {"torch", "prefect", "mlflow"}


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


MISTAKES = [
    ("coevolve rounds=-1", "rounds: Input should be greater than or equal to 0"),
    ("coevolve phases.grpo.lr=fast", "phases.grpo.lr: Input should be a valid number"),
    ("coevolve +phases.grpo.stepz=3", "phases.grpo.stepz: there is no such setting"),
    ("coevolve phases.replay.cooling=1", "write phases.replay.lr_decay instead"),
    ("coevolve seeed=1", "Could not override 'seeed'"),
    ("coevolve scale=huge", "laptop"),
    ("coevolve seed=${nothing}", "seed: Interpolation key 'nothing' not found"),
    ("coevolve env.game=no.Such", "env.game: cannot import"),
    ("coevolve env.adversary=null algo=sage", "use algo=grpo"),
    ("coevolve launch=ddp launch.processes=4", "add ++phases.warm_defender.batch=12 "),
    ("coevolve +launch.processes=2", "use launch=ddp"),
    ("coevolve launch=ddp launch.num_machines=3", "do not divide among 3 machines"),
    ("coevolve launch=zero2 launch.machine_rank=1", "ranks run from 0 to 0"),
    ("coevolve +phases.grpo.use_vllm=true", "add engine=stock"),
    ("coevolve model=tiny model.load_in_4bit=true", "model=tiny is random"),
    ("coevolve engine=unsloth launch=zero3", "use launch=ddp"),
    ("evaluate", "run_dir: is needed"),
    ("evaluate run_dir=nowhere", "nowhere is not a run"),
    ("cli train", "invalid choice"),
]
# Each command in a fork of one interpreter, which has imported only what checks a config.
FORKING = """
import os, runpy, sys
import flows.cli.plan, flows.cli.sweep, flows.graph.start, coevo.phases.evaluation
flows.cli.plan.plan_of([])
for number, words in enumerate(sys.argv[1:]):
    os.mkdir(str(number))
    with open(f"{number}.err", "w") as errors:
        if not os.fork():
            os.chdir(str(number))
            os.dup2(errors.fileno(), 2)
            sys.argv = words.split()
            runpy.run_module(f"flows.{sys.argv[0]}", run_name="__main__")
            sys.exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    home = tmp_path_factory.mktemp("mistakes")
    words = [sys.executable, "-X", "importtime", "-c", FORKING, *dict(MISTAKES)]
    result = subprocess.run(words, cwd=home, env=environment(), capture_output=True, text=True)
    assert not HEAVY & imported(result)
    return home, list(map(int, result.stdout.split()))


@pytest.mark.parametrize("number", range(len(MISTAKES)), ids=dict(MISTAKES))
def test_a_mistake_is_named_before_anything_loads_or_is_written(refusals, number):
    home, statuses = refusals
    result = SimpleNamespace(stderr=(home / f"{number}.err").read_text())
    assert statuses[number] not in (0, 3)
    assert MISTAKES[number][1] in result.stderr
    assert "Traceback" not in result.stderr
    assert not HEAVY & imported(result)
    assert not list((home / str(number)).iterdir())


def test_a_prefect_server_that_is_not_there_is_one_message(tmp_path):
    with dead_server() as address:
        named = {"PREFECT_API_URL": f"http://{address}/api", "no_proxy": "127.0.0.1"}
        result = command("coevolve", "model=tiny", cwd=tmp_path, **named)
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "PREFECT_API_URL: no server answers" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "setting",
    [
        "+env.note=${oc.env:SOME_API_KEY}",
        f"model.name='https://me:{KEY[::-1]}@example.com/model'",
        f"+hub.token={KEY[::-1]}",
    ],
)
def test_a_key_among_the_settings_is_refused_and_not_repeated(tmp_path, setting):
    result = command("coevolve", setting, cwd=tmp_path, SOME_API_KEY=KEY)
    assert result.returncode == 2
    assert "looks like a key" in result.stderr
    assert not any(key in result.stdout + result.stderr for key in (KEY, KEY[::-1]))
    assert not list(tmp_path.iterdir())


def test_help_lists_the_groups_and_loads_nothing(tmp_path):
    result = command("cli", "coevolve", "--help", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0
    assert "scale: full, gpu, laptop, smoke" in result.stdout
    assert not HEAVY & imported(result)


def test_a_dry_run_shows_prompts_and_scores_and_writes_nothing(tmp_path):
    words = ("dry_run=true", "scale=smoke", 'model.name="[red]absent"')
    result = command("coevolve", *words, cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0
    for shown in ("[red]absent", "prompt of the defender", "prompt of the adversary", "heuristic"):
        assert shown in result.stdout
    assert not HEAVY & imported(result)
    assert not list(tmp_path.iterdir())
