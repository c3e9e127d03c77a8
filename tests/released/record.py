"""Record what a release stores. Run it in a checkout of that release:

    PYTHONPATH=. python PATH/tests/released/record.py NAME

It writes `NAME.tar.gz` beside itself. An archive is never made again: later code must open it.
`dc2bb50.tar.gz` came from this file, and `c11aa2c.tar.gz`, which holds runs of OpsGuard, from the
one in that commit's successor.
"""

import subprocess
import sys
import tarfile
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tests import texts
from tests.flows.commands import ROOT, TINY, command, environment
from tests.flows.configs import settings

HERE = Path(__file__).parent
EXAMPLES = ("--config-dir", "examples")
GUARD = (
    *("env=guard", *TINY, "env.texts=texts.jsonl", "env.stock=0", "phases.warm_adversary.steps=2"),
    *("phases.warm_defender.steps=60", "phases.warm_defender.batch=16"),
    *("phases.warm_defender.lr=0.02", "phases.grpo.steps=6", "lora.r=4", "lora.alpha=8"),
)
AGENT = (*EXAMPLES, "env=inbox", *TINY, "env.max_tokens=8", "env.most_moves=3", "lora.r=4")
GAMES = ("opsguard", "guard", "duel", "sentinelops", "siege", "drugtarget", "remote", "agent")
SCALES = ("smoke", "laptop", "gpu", "full")
NEEDED = {"remote": ["env.url=http://127.0.0.1:1"], "agent": ["env.suite=inbox.suite"]}


def record(home):
    def run(*words):
        result = command(*words, cwd=home)
        assert result.returncode == 0, result.stderr

    def kill(name, *words):
        words = [sys.executable, "-m", "flows.coevolve", *words, f"run_dir={name}"]
        with subprocess.Popen(words, cwd=home, env=environment()) as process:
            while not (home / name / "rounds/001/defender_grpo").exists():
                assert process.poll() is None
                time.sleep(0.01)
            process.kill()

    texts.save(home)
    (home / "examples").symlink_to(ROOT / "examples")
    for name, words in (("guard", GUARD), ("agent", AGENT)):
        run("coevolve", *words, f"run_dir={name}")
        run("export", f"run_dir={name}", f"output={name}_export")
        kill(f"{name}_killed", *words)
    run("scan", "run_dir=guard", "input=texts.jsonl", "output=verdicts.jsonl")
    keywords = ("env.texts=texts.jsonl", "defender.function=keyword_guard.scores")
    run("audit", *EXAMPLES, "env=guard", *keywords, "budget=4", "output=audit")
    (home / "examples").unlink()

    # What a run of each game would have stored, at each scale.
    (home / "configs").mkdir()
    for game, scale in product(GAMES, SCALES):
        stored = settings(f"env={game}", f"scale={scale}", *NEEDED.get(game, ()))
        text = yaml.safe_dump(stored.model_dump(mode="json"))
        (home / f"configs/{game}-{scale}.yaml").write_text(text)


def kept(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    # Logs name the machine's paths, and a causal LM's tokenizer is its base model's.
    theirs = entry.name.endswith("tokenizer.json") and "guard_export/defender" not in entry.name
    return None if theirs or entry.name.endswith("coevo.log") else entry


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        record(Path(scratch))
        with tarfile.open(HERE / f"{sys.argv[1]}.tar.gz", "w:gz") as archive:
            for path in sorted(Path(scratch).iterdir()):
                if not path.name.startswith("."):
                    archive.add(path, path.name, filter=kept)
