"""When `triage` gives no verdicts, and that threads get the right ones."""

import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from coevo import UserError, open_run
from coevo.triage import Issue, Triage
from flows import triage
from tests.flows.commands import ROOT, call


@pytest.fixture
def run(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "finished"


def test_a_threshold_that_has_met_no_real_issue_gives_no_verdicts(run, capsys):
    config = yaml.safe_load((run / "config.yaml").read_text())
    config["env"]["issues"] = None
    (run / "config.yaml").write_text(yaml.safe_dump(config))
    (run / "source.json").unlink()
    assert call(triage, "run_dir=finished", "input=issues.jsonl", "output=out.csv") == 2
    assert "coevo coevolve env=opsguard env.issues=" in " ".join(capsys.readouterr().err.split())
    assert not list(run.parent.glob("out.csv*")) and open_run(run).adapter("defender")
    with pytest.raises(UserError, match="has met no real issue"):
        Triage(run)


def test_threads_get_the_verdicts_that_one_thread_does(run):
    advisor, issues = Triage(run), [Issue("Kiln", "It cracks. " * n) for n in range(16)]

    def verdict(issue):
        return next(advisor([issue]))

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(verdict, issues))
    assert found == list(map(verdict, issues))
