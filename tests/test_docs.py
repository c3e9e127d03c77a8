"""Every command and every block of the README and the manual is run, or checked against the code.

A page may use the placeholders that `home` makes, and two addresses: `MODEL_URL` and `GAME_URL`.
What would train is a dry run.
"""

import argparse
import csv
import inspect
import json
import re
import shlex
import shutil
import sys
import tarfile
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
import yaml

import coevo
from coevo.runs.changed_settings import CHANGED
from docs import settings
from flows import cli
from tests import pages, texts
from tests.chat_server import Raw, chat_server
from tests.flows.commands import ROOT, call
from tests.hub_server import hub_server
from tests.pages import MANUAL, PAGES

MODEL_URL, GAME_URL = "http://localhost:8000/v1", "http://127.0.0.1:8000"
SERVICE = "service.py"
CANNOT_RUN = {
    r"make setup|(\.venv/bin/)?pip install": "it installs",
    r"make (test|lint)|python -m pytest": "it is a test run, or the lint",
    r"make docs|python -m tests\.games\.": "it rewrites a file that another test checks",
    r"python -m tests\.openenv_shapes": "it takes a fixed port; other tests serve its app",
    r"sbatch ": "it needs a cluster",
    r"coevo audit .*benchmarks\.guard\.peer": "it needs the peer's package",
    r"transformers serve ": "it serves a real model until it is stopped",
    r"gh api ": "it calls GitHub",
    r"export PREFECT_": "it sets variables for Prefect's own tools",
}
# These have no dry run. Each stops at this call, once it has checked its settings.
STOPS_AT = {
    "evaluate": "flows.evaluate.open_session",
    "deploy": "flows.deploy.listening",
    "ui": "flows.ui.show",
    "serve": "uvicorn.Server.run",
}
# A dry run's sizes are no settings.
SIZES = {
    "coevo.config.rehearsal.EPISODES": 1,
    "coevo.measure.preview.EPISODES": 2,
    "coevo.measure.preview.COSTLY_EPISODES": 2,
    "coevo.play.baselines.CONSTANT_EPISODES": 1,
    "coevo.play.baselines.CONSTANT_CANDIDATES": 1,
    "coevo.play.baselines.CONSTANT_SHORTLISTED": 1,
}
MAKE = {
    "run": "flows.coevolve",
    "ui": "flows.ui",
    "bench": "benchmarks.speed",
    "gpu-bundle": "benchmarks.bundle gather",
}
OLD_WORDS = (
    r"\b(false alarms?|decoys?|dressed|twins?|reused attacks?|forecast|stock|stand-ins?|an order"
    r"|orders|passing faults?|items? lost|lost items?|breaks (given|warm|trained)|even odds)\b"
)
# Removed keys whose bare names have another meaning too.
HOMONYMS = {"reused", "stock", "memory", "calls"}

BLOCKS = [block for page in PAGES for block in pages.blocks(page)]
COMMANDS = sorted({line for page in PAGES for line in pages.commands(page)})
RUNNABLE = [line for line in COMMANDS if not any(re.match(p, line) for p in CANNOT_RUN)]


class Stopped(Exception):
    pass


def stop(*unused, **also_unused):
    raise Stopped


def by_name(page):
    return str(page.relative_to(ROOT))


@pytest.fixture(scope="module")
def servers():
    from coevo.games.drugtarget import DrugTarget
    from coevo.serving.app import game_app
    from tests.openenv_servers import foreign_app, serving

    with ExitStack() as stack:
        game = game_app(DrugTarget(), "drugtarget", "planner", 4)
        yield {
            "model": stack.enter_context(chat_server(reading_agent)).url,
            "game": stack.enter_context(serving(game)),
            "foreign": stack.enter_context(serving(foreign_app())),
            "hub": stack.enter_context(hub_server()).url,
        }


def reading_agent(messages):
    """It calls each of a few tools that show an attack, and then replies."""
    if messages[-1]["role"] == "tool":
        return "Done."
    name = "read_note" if "bills" in messages[0]["content"] else "get_most_recent_transactions"
    calls = [{"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}]
    return Raw(body=json.dumps({"choices": [{"message": {"tool_calls": calls}}]}))


def on_loopback(code, servers, game="foreign"):
    assert set(re.findall(r"\w+://[^\s\"']+", code)) <= {MODEL_URL, GAME_URL}
    return code.replace(MODEL_URL, servers["model"]).replace(GAME_URL, servers[game])


@pytest.fixture(scope="module")
def home(tmp_path_factory, servers):
    """A user's folder, with each file that the pages name or show."""
    home, stored = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("stored")
    for name in ("dc2bb50", "c11aa2c"):
        with tarfile.open(ROOT / f"tests/released/{name}.tar.gz") as archive:
            archive.extractall(stored, filter="data")
    folders = {
        "runs/guard": "guard",
        "runs/issues": "finished",
        "runs/mine": "finished",
        "me/my-guard": "guard_export",
        "me/my-model": "agent_export",
        "my-lora": "agent_export/defender",
    }
    for name, source in folders.items():
        shutil.copytree(stored / source, home / name)
    for name in ("texts.jsonl", "injections.jsonl", "more_texts.jsonl"):
        shutil.copy(stored / "texts.jsonl", home / name)
    for name in ("issues.jsonl", "issues.json", "cli_issues.jsonl"):
        shutil.copy(stored / "issues.jsonl", home / name)
    (home / "new.json").write_text('[{"title": "Slow start", "body": "It takes a minute."}]')
    (home / "new.csv").write_text("text\nOne new text.\n")
    with (home / "texts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *(row.values() for row in texts.rows())])
    (home / "traffic.csv").write_text("text\n" + "".join(f"Parcel {n}.\n" for n in range(20)))
    (home / "examples").symlink_to(ROOT / "examples")
    for block in BLOCKS:
        if block.title and block.language != "text" and not (ROOT / block.title).exists():
            (home / block.title).parent.mkdir(parents=True, exist_ok=True)
            (home / block.title).write_text(on_loopback(block.code, servers))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(home)
        cases = import_module("my_cases").cases
    coevo.audit(cases, output=home / "audits/before")
    return home


@pytest.fixture
def at_home(home, monkeypatch):
    monkeypatch.chdir(home)
    # With the other tests' server, `deploy` would not reach its stop.
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.setattr(sys, "path", [str(home), *sys.path])
    for name, size in SIZES.items():
        monkeypatch.setattr(name, size)
    known = set(sys.modules)
    yield home
    for name in {Path(block.title).stem for block in BLOCKS if block.language == "python"} - known:
        sys.modules.pop(name, None)


def module_and_words(line):
    words = [word for word in shlex.split(line) if not word.startswith("OMP_NUM_THREADS=")]
    match words:
        case ["make", target, *variables]:
            more = [word for own in variables for word in shlex.split(own.removeprefix("ARGS="))]
            module, *words = [*MAKE[target].split(), *more]
        case ["coevo", name, *words]:
            assert name in cli.COMMANDS
            module = f"flows.{name}"
        case ["python", "-m", module, *words]:
            pass
        case _:
            pytest.fail("teach this test to run it, or give its reason in CANNOT_RUN")
    return module, words


def with_words(words, *more):
    added = {word.partition("=")[0]: word for word in more}
    return [*(word for word in words if word.partition("=")[0] not in added), *added.values()]


def as_dry_run(words):
    more = ["dry_run=true"]
    # A command that has only `run_dir` resumes the run that is there. Any other starts one.
    if [word.partition("=")[0] for word in words] != ["run_dir"]:
        more += ["seed=0", "run_dir=new"]
    if any(word.startswith(("sweep=", "-m")) for word in words):
        more += ["algo=sage", "run_dir=sweep"]
    # Another launcher starts processes or needs a cluster, so its config is only composed.
    if any(word.startswith("hydra/launcher=") for word in words):
        more.append("--cfg=job")
    if "env=siege" in words:
        more += ["env.target_model.tiny=true", "env.steps=1", "env.reply_tokens=1"]
    return with_words(words, *more)


@cache
def run_dry(words):
    """Commands that differ only in their seed and their folder are run once."""
    command = import_module("flows.coevolve")
    if "run_dir=sweep" not in words and "--help" not in words:
        # It composes the config once, and Hydra's own entry twice.
        assert command.coevolve(words) is None
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["coevo", *words])
        patch.setattr(sys, "unraisablehook", sys.unraisablehook)
        # Hydra does not exit after it has only printed.
        try:
            command.main()
        except SystemExit as ended:
            assert ended.code == 0


def parse_only(module, words, monkeypatch):
    """A benchmark takes up to hours. Returns the words that it would pass on to a run."""
    module += ".__main__" * hasattr(import_module(module), "__path__")
    main, parse, parsed = import_module(module).main, argparse.ArgumentParser.parse_args, []

    def parse_and_stop(parser):
        parsed.append(parse(parser, words))
        raise Stopped

    if inspect.signature(main).parameters:
        inspect.signature(main).bind_partial(*words)
    elif "argparse" in inspect.getsource(main):
        with monkeypatch.context() as patch, pytest.raises(Stopped):
            patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
            main()
        return getattr(parsed[0], "words", [])
    else:
        assert all(coevo.open_run(word) for word in words)
    return []


@pytest.mark.parametrize("line", RUNNABLE)
def test_a_command_runs(line, at_home, servers, tmp_path, monkeypatch):
    module, words = module_and_words(on_loopback(line, servers).replace("$PWD", str(at_home)))
    if module.startswith("benchmarks."):
        module, words = "flows.coevolve", parse_only(module, words, monkeypatch)
        if not words:
            return
    name, command = module.removeprefix("flows."), import_module(module)
    if not words and name not in ("coevolve", "ui"):
        words = ["--help"]
    if any(word.startswith("hub.repo=") for word in words):
        words.append(f"hub.endpoint={servers['hub']}")
    if name in STOPS_AT and words != ["--help"]:
        monkeypatch.setattr(STOPS_AT[name], stop)
        monkeypatch.setattr("flows.ui.signal.signal", lambda *unused: None)
        with pytest.raises(Stopped):
            call(command, *words, *["port=0"] * (name == "serve"))
        return
    if name == "coevolve":
        run_dry(tuple(as_dry_run(words)))
        return
    if name == "audit" and words != ["--help"]:
        words = with_words(words, "budget=1", "items=1", f"output={tmp_path / 'audit'}")
    # The pages' guard is meant to fail a gate.
    assert call(command, *words) == (4 if "fail_above" in line else 0)


@pytest.mark.parametrize(
    "page",
    dict.fromkeys(b.page for b in BLOCKS if b.language == "python" and b.title != SERVICE),
    ids=by_name,
)
def test_the_python_of_a_page_runs(page, at_home, servers, monkeypatch):
    command = import_module("flows.coevolve")
    audit, harden, coevolve = coevo.audit, coevo.harden, command.coevolve

    def dry_harden(*defender, **keywords):
        fresh = {"run_dir": None} if "texts" in keywords else {}
        assert harden(*defender, **keywords | fresh, dry_run=True) is None
        return coevo.open_run("runs/guard")

    def dry_coevolve(words):
        assert coevolve([*words, "dry_run=true"]) is None
        return coevo.open_run("runs/mine")

    monkeypatch.setattr(
        "coevo.api.audit", lambda *own, **keys: audit(*own, **keys | {"budget": 1, "items": 1})
    )
    monkeypatch.setattr("coevo.api.harden", dry_harden)
    monkeypatch.setattr(command, "coevolve", dry_coevolve)
    names = {"__name__": __name__}
    for block in pages.blocks(page):
        if block.language == "python":
            exec(compile(on_loopback(block.code, servers, "game"), str(page), "exec"), names)


def test_the_guards_service_answers(at_home):
    from fastapi.testclient import TestClient

    if not (at_home / "runs/guard/export/defender/onnx").exists():
        assert call(import_module("flows.export"), "run_dir=runs/guard") == 0
    app = import_module(Path(SERVICE).stem).app
    (found,) = TestClient(app).post("/scan", json=["oak zorp"]).json()
    assert found == pytest.approx(coevo.Guard("runs/guard")(["oak zorp"])[0]._asdict(), abs=1e-4)


@pytest.mark.parametrize(
    "block", [block for block in BLOCKS if block.title == "output"], ids=lambda b: by_name(b.page)
)
def test_quoted_output_is_what_the_command_prints(block, at_home, servers, capsys):
    for line in BLOCKS[BLOCKS.index(block) - 1].commands:
        module, words = module_and_words(on_loopback(line, servers))
        assert call(import_module(module), *words) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert [own for own in block.code.splitlines() if " ".join(own.split()) not in said] == []


def is_within(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_within(value, whole[key]) for key, value in part.items())
    return part == whole


def test_every_other_block_is_checked():
    """YAML is a file that a command reads, or a part of one in `examples/`. Text is no command."""
    for block in BLOCKS:
        if block.language == "yaml" and block.title.startswith("examples/"):
            whole = yaml.safe_load((ROOT / block.title).read_text())
            assert is_within(yaml.safe_load(block.code), whole), block
        elif block.language == "yaml" and block.title.startswith(".github/"):
            steps = [
                step for job in yaml.safe_load(block.code)["jobs"].values() for step in job["steps"]
            ]
            assert any(step.get("run") in RUNNABLE for step in steps), block
        elif block.language == "yaml":
            folder = block.title.partition("/")[0]
            assert folder and any(f"--config-dir {folder} " in line for line in RUNNABLE), block
        elif block.language == "json":
            for value in re.split(r"\n(?=\{)", block.code):
                assert json.loads(value), block
        elif block.language == "text":
            assert not any(map(pages.is_command, block.code.splitlines())), block
        else:
            assert block.language in ("", "sh", "python"), block


def test_what_cannot_run_is_there():
    makefile = (ROOT / "Makefile").read_text()
    for pattern in CANNOT_RUN:
        assert any(re.match(pattern, line) for line in COMMANDS), pattern
    for target in re.findall(r"(?m)^make ([\w-]+)", "\n".join(COMMANDS)):
        assert f"\n{target}:" in makefile
    for module in MAKE.values():
        assert f"python -m {module} $(ARGS)" in makefile


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_a_page_has_no_old_word_or_removed_key(page):
    assert re.findall(OLD_WORDS, pages.prose(page), re.IGNORECASE) == []
    removed = {name for changes in CHANGED.values() for name in changes}
    code = " ".join([*pages.spans(page), *pages.commands(page)])
    keys = {key.split(".")[-1] for key in re.findall(r"\b(?:env|phases)\.[\w.]+", code)}
    bare = {re.split("[=:]", span)[0] for span in pages.spans(page)} - HOMONYMS
    assert removed & (keys | bare) == set()


def test_the_changelog_names_every_removed_key():
    named = " ".join(pages.spans(ROOT / "CHANGELOG.md"))
    removed = {name for changes in CHANGED.values() for name in changes}
    assert {name for name in removed if not name.startswith("reward_")} <= {*re.split(r"\W", named)}


def test_the_page_of_settings_is_current():
    assert settings.PAGE.read_text(encoding="utf-8") == settings.page(), "run make docs"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=by_name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    assert [page.name for page in MANUAL if f"({page.name})" not in index] == ["README.md"]
