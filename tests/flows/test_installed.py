"""The package as users install it, run from an empty folder with no checkout in reach."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.flows.commands import QUICK, ROOT, TINY, environment, history
from tests.issues.samples import save

pytestmark = pytest.mark.slow

PACKAGES = ("coevo", "coevo_guard", "flows", "conf")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--quiet")


def call(*words, cwd):
    words, variables = list(map(str, words)), environment(PYTHONPATH="")
    result = subprocess.run(words, cwd=cwd, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    for name in PACKAGES:
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=unwanted)
    shutil.copytree(ROOT / "runtime", tmp_path / "source/runtime", ignore=unwanted)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    (tmp_path / "empty").mkdir()
    return tmp_path / "source"


def install(what, source):
    """Into a new environment, which borrows the dependencies of this one and not its coevo."""
    home = source.parent / "venv"
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    call(home / "bin/python", "-m", "pip", "install", *OFFLINE, "-I", what, cwd=source.parent)
    shipped = {p.relative_to(site) for name in PACKAGES for p in (site / name).rglob("*")}
    files = (p for name in PACKAGES for p in (source / name).rglob("*") if p.is_file())
    assert {file.relative_to(source) for file in files} - shipped == set()
    shutil.rmtree(source)
    found = call(home / "bin/python", "-c", "import coevo; print(coevo.__file__)", cwd=home)
    assert Path(found.strip()).is_relative_to(site)
    return home / "bin"


def test_a_wheel_runs_and_its_run_triages(source, tmp_path):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", tmp_path, source, cwd=tmp_path)
    commands, empty = install(*tmp_path.glob("coevo-*.whl"), source), tmp_path / "empty"
    issues = f"env.issues={save(tmp_path)}"
    call(commands / "python", "-m", "flows.coevolve", *QUICK, issues, "run_dir=run", cwd=empty)
    assert history(empty / "run")["status"] == "completed"
    (empty / "new.csv").write_text("title,body\nCrash,It stops.\n")
    said = call(
        commands / "coevo", "triage", "run_dir=run", "input=new.csv", "output=a.csv", cwd=empty
    )
    assert "Flagged" in said and len((empty / "a.csv").read_text().splitlines()) == 2


def test_the_runtimes_wheel_has_its_package_and_nothing_else(source, tmp_path):
    runtime = source / "runtime"
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", tmp_path, runtime, cwd=tmp_path)
    with zipfile.ZipFile(*tmp_path.glob("coevo_guard-*.whl")) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {f"coevo_guard/{file.name}" for file in (source / "coevo_guard").iterdir()}


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_git_url_runs_a_users_own_game(source, tmp_path):
    for words in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m a"):
        call("git", *words.split(), cwd=source)
    coevo, empty = install(f"git+{source.as_uri()}", source) / "coevo", tmp_path / "empty"
    own = ("--config-dir", shutil.copytree(ROOT / "examples", tmp_path / "mine"))
    call(coevo, "coevolve", *own, "env=refunds", *TINY, "run_dir=run", cwd=empty)
    assert {"clerk", "cheat"} == {row["role"] for row in history(empty / "run")["eval"]}
    call(coevo, "evaluate", *own, "run_dir=run", cwd=empty)
    call(coevo, "export", "run_dir=run", cwd=empty)
    assert "Pay true claims only." in (empty / "run/export/clerk/README.md").read_text()
