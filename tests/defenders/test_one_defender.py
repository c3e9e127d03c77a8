"""However a guard is named, it is one defender. This one was trained by the release."""

import json
import subprocess
import sys
import tarfile
from contextlib import chdir

import pytest

from coevo import Guard, UserError, audit, load_defender, open_run
from coevo.agents.guarding import WITHHELD, guarded
from flows import scan
from tests import texts
from tests.flows import guards
from tests.flows.commands import ROOT, call, environment


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with tarfile.open(ROOT / "tests/released/dc2bb50.tar.gz") as archive:
        archive.extractall(home := tmp_path_factory.mktemp("released"), filter="data")
    with chdir(home):
        yield home


def test_a_run_its_export_scan_an_agents_guard_and_an_audit_agree(home):
    guard = Guard("guard")
    report = audit(guard, items=3, budget=4)
    through, flagged = [attack.text for attack in report.attacks], report.false_positives
    some = [*through, *flagged, *(row["text"] for row in texts.rows(3, 3))]
    verdicts = guard(some)
    flags = [verdict.flagged for verdict in verdicts]
    assert through and not any(flags[: len(through)]) and any(flags)
    assert all(flags[len(through) :][: len(flagged)])

    expected = [(pytest.approx(score, rel=1e-3), flag) for score, flag in verdicts]
    for source in (open_run("guard"), "guard_export", home / "guard_export/defender"):
        assert load_defender(source)(some) == expected
    texts.save(home, [{"text": text} for text in some], "new.jsonl")
    assert call(scan, "run_dir=guard_export", "input=new.jsonl", "output=out.jsonl") == 0
    rows = map(json.loads, (home / "out.jsonl").read_text().splitlines())
    assert [(row["score"], row["flagged"]) for row in rows] == expected
    screen = guarded("guard", 60)
    assert [screen(text) == WITHHELD for text in some] == flags

    exported = audit("guard_export", texts="texts.jsonl", items=3, budget=4)
    assert exported.attacks and not any(
        v.flagged for v in guard([a.text for a in exported.attacks])
    )
    assert exported.false_positive_rate == report.false_positive_rate


@pytest.mark.slow
def test_a_guard_prints_nothing():
    code = "import coevo\nfor f in ('guard', 'guard_export'): assert coevo.Guard(f)(['oak'])"
    quieting = ("TRANSFORMERS_VERBOSITY", "HF_HUB_DISABLE_PROGRESS_BARS")
    variables = {name: value for name, value in environment().items() if name not in quieting}
    done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("guard", {"flags": ["spam"]}, "labels of a classifier"),
        ("agent", {"false_reject": 0.1}, "never calibrated"),
        (guards.nothing, {"false_reject": 0.1}, "never calibrated"),
        (guards.nothing, {"threshold": float("nan")}, "finite"),
        ("texts.jsonl", {}, "is no folder"),
        (3, {}, "is no defender"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(source, options, message):
    with pytest.raises(UserError, match=message):
        load_defender(source, **options)
