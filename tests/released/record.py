"""Record what a release offers and stores. Run it in a checkout of that release:

    PYTHONPATH=. python PATH/tests/released/record.py

It writes `runs.tar.gz`, `names.json` and `keys.json` beside itself. Those here are of `c11aa2c`,
and are never made again: later code must fit them.
"""

import importlib
import inspect
import json
import subprocess
import sys
import tarfile
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from coevo.runs.folder import flatten
from tests.flows.commands import QUICK, command, environment
from tests.flows.configs import settings
from tests.issues.samples import save

HERE = Path(__file__).parent
GAMES = ("opsguard", "duel", "sentinelops", "siege", "drugtarget", "remote")
WORDS = (*QUICK, "env.issues=issues.jsonl", "phases.grpo.steps=6", "response.attacks=2")
# Those with an `__all__`, and those that the docs name.
MODULES = (
    *("coevo.core", "coevo.triage", *(f"coevo.games.{game}" for game in GAMES)),
    *("coevo.core.target", "coevo.games.contract", "coevo.phases.settings"),
)


def record_runs(home):
    def run(*words):
        result = command(*words, cwd=home)
        assert result.returncode == 0, result.stderr

    save(home)
    run("coevolve", *WORDS, "best_response=true", "run_dir=finished")
    run("triage", "run_dir=finished", "input=issues.jsonl", "output=advice.jsonl")
    run("export", "run_dir=finished", "output=export")
    words = [sys.executable, "-m", "flows.coevolve", *WORDS, "run_dir=killed"]
    with subprocess.Popen(words, cwd=home, env=environment()) as process:
        while not (home / "killed/rounds/001/.defender_grpo.checkpoint").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()

    def kept(entry):
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        # Logs name the machine's paths, and the tokenizer is the base model's.
        return None if entry.name.endswith(("coevo.log", "tokenizer.json")) else entry

    with tarfile.open(HERE / "runs.tar.gz", "w:gz") as archive:
        for name in ("issues.jsonl", "advice.jsonl", "finished", "killed", "export"):
            archive.add(home / name, name, filter=kept)


def parameters(thing):
    """As a signature writes them, with `=` for a default. None for what cannot be called."""
    try:
        listed = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": "*,"}
    return [stars.get(p.kind.name, "") + p.name + "=" * (p.default is not p.empty) for p in listed]


def names():
    for module in map(importlib.import_module, MODULES):
        own = [
            name
            for name, thing in vars(module).items()
            if name[0] != "_" and getattr(thing, "__module__", "") == module.__name__
        ]
        for name in getattr(module, "__all__", own):
            thing = getattr(module, name)
            yield f"{module.__name__}:{name}", parameters(thing)
            for member, part in vars(thing).items() if inspect.isclass(thing) else ():
                public = member[0] != "_" or member == "__call__"
                if public and (inspect.isfunction(part) or isinstance(part, property)):
                    yield f"{module.__name__}:{name}.{member}", parameters(part)


def keys():
    """By command, the keys that take `KEY=VALUE`, and those that need `+KEY=VALUE`."""
    served = "judge=llm judge.url=http://127.0.0.1:1/v1 judge.model=m"
    games = [f"env={g}" + " env.url=http://127.0.0.1:1" * (g == "remote") for g in GAMES]
    scales = [f"{g} scale={s}" for g, s in product(games, ("smoke", "laptop", "gpu", "full"))]
    for words in (*scales, served, "algo=league", "launch=ddp"):
        with initialize_config_module("conf", version_base="1.3"):
            listed = flatten(OmegaConf.to_container(compose("config", words.split())))
        stored = flatten(settings(*words.split()).model_dump(mode="json"))
        yield words, {"listed": " ".join(listed), "added": " ".join(sorted(stored.keys() - listed))}


def write(name, entries):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries)
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write("names.json", names())
    write("keys.json", keys())
    with TemporaryDirectory() as scratch:
        record_runs(Path(scratch))
