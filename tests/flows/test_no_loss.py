"""No command deletes or empties a file of the user's, even in a folder of ours."""

import io
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from matplotlib.figure import Figure

from coevo.runs.commits import committed
from coevo.runs.publish import promote
from coevo.runs.records import write_atomically
from coevo.runs.repair import repair
from coevo.runs.warm_starts import shared
from flows import coevolve, compare, export, triage
from flows.tracking.databases import migrating
from flows.tracking.mlflow_store import open_experiment
from tests.flows.commands import ROOT, TINY, call
from tests.hub_server import hub_server

MINE, RUN = "my own notes\n", "run_dir=finished"
ADVICE = (RUN, "input=one.jsonl")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """What the release stored: a run, its export and its advice."""
    with tarfile.open(ROOT / "tests/released/c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    write("one.jsonl", '{"title": "Crash", "body": "It stops."}\n')


def write(name, text=MINE):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(capsys, module, *words):
    before = contents()
    assert call(module, *words) == 2
    assert contents() == before
    return capsys.readouterr().err


@pytest.mark.parametrize("name", ["manifest.json", "config.yaml", "rounds/000/notes.txt"])
def test_a_run_takes_no_folder_of_another_program(capsys, name):
    write(f"theirs/{name}", '{"format": 1}')
    assert "theirs" in refused(capsys, coevolve, *TINY, "run_dir=theirs")


def test_a_sweep_keeps_another_programs_files(capsys):
    status, record = write("theirs/.status-0"), write("theirs/multirun.yaml")
    words = ("-m", "rounds=-1", "run_dir=theirs")
    assert "multirun.yaml is not from" in refused(capsys, coevolve, *words)
    record.unlink()
    for _ in range(2):
        assert call(coevolve, *words) == 2 and "rounds: " in capsys.readouterr().err
    assert status.read_text() == MINE


def test_a_round_keeps_what_was_added_to_the_runs_adapters():
    added = [write(f"finished/{top}/defender/README.md") for top in ("adapters", "best")]
    run, weights = Path("finished"), Path("finished/best/defender/adapter_model.safetensors")
    weights.unlink()
    promote(run, [committed(run, 0, "defender_warm_start"), committed(run, 1, "evaluation")])
    assert weights.exists()
    assert [file.read_text() for file in added] == [MINE, MINE]


def test_a_damaged_phase_or_warm_start_is_never_deleted():
    for number in range(2):
        assert repair(write("phases/phase/notes", f"{number}").parent, [])
    with shared(write("kept/name/notes", "2").parent, Path("new")):
        pass
    assert sorted(file.read_text() for file in Path().rglob("notes")) == ["0", "1", "2"]


def test_a_link_in_a_drafts_place_is_not_written_through():
    Path(".plot.partial").symlink_to(write("mine"))
    write_atomically(Path("plot"), b"new")
    assert Path("mine").read_text() == MINE


def test_an_export_replaces_only_what_an_export_wrote(capsys):
    names = ("notes", "defender/notes", "defender/merged/LICENSE")
    added = [write(f"export/{name}") for name in names]
    write("export/defender/README.md")
    assert call(export, RUN, "output=export", "merge=true") == 0
    assert Path("export/defender/.README.md.old").read_text() == MINE
    assert Path("export/defender/merged/model.safetensors").exists()
    added.append(write("export/defender/config.json"))
    assert call(export, RUN, "output=export") == 0
    assert [file.name for file in Path("export/defender/merged").iterdir()] == ["LICENSE"]
    assert {file.read_text() for file in added} == {MINE}
    write("export/defender/README.md")
    assert "README.md is in the way" in refused(capsys, export, RUN, "output=export")


def test_an_export_goes_on_after_one_that_broke_off(monkeypatch):
    rename = Path.rename

    def failing(path, target):
        if target.name == "adapter_model.safetensors":
            raise OSError(5, "Input/output error")
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", failing)
        assert call(export, RUN, "output=export") == 2
    assert call(export, RUN, "output=export") == 0


def test_an_export_follows_no_link(capsys):
    Path("export/defender").rename("mine")
    Path("export/defender").symlink_to("../mine")
    assert "defender is in the way" in refused(capsys, export, RUN, "output=export")


@pytest.mark.parametrize("output", ["finished", "finished/adapters", "finished/rounds/002"])
def test_an_export_does_not_write_over_its_run(capsys, output):
    assert "output: " in refused(capsys, export, RUN, f"output={output}")


def test_an_export_does_not_replace_the_model_that_its_run_began_from(capsys):
    config = yaml.safe_load(Path("finished/config.yaml").read_text())
    config["env"]["guard"] = "export"
    write("finished/config.yaml", yaml.safe_dump(config))
    assert "is built on the model" in refused(capsys, export, RUN, "output=export")


def test_a_push_replaces_only_what_a_push_wrote(capsys):
    with hub_server() as hub:
        words = (RUN, "hub.repo=me/guard", f"hub.endpoint={hub.url}")
        hub.private["me/guard"] = True
        hub.files = {"README.md": b"mine", "defender/adapter_config.json": b"mine"}
        assert call(export, *words) == 2 and "coevo did not push" in capsys.readouterr().err
        assert hub.files.pop("defender/adapter_config.json") == b"mine" and len(hub.files) == 1
        assert call(export, *words) == call(export, *words) == 0
        assert hub.files["README.md"] == b"mine" and "defender/README.md" in hub.files


@pytest.mark.parametrize(
    "output",
    [
        "issues.jsonl",
        "noted.csv",
        "draft.csv",
        "linked.csv",
        "alias.jsonl",
        "finished/rounds/001/evaluation/rows.jsonl",
        "finished/rounds/001/reevaluation.jsonl",
    ],
)
def test_verdicts_replace_no_other_file(capsys, output):
    write("noted.csv", "number,move,spam_probability,is_spam,my notes\n")
    write("draft.csv.partial")
    Path("linked.csv.partial").hardlink_to("one.jsonl")
    Path("alias.jsonl").symlink_to("one.jsonl")
    assert "output: " in refused(capsys, triage, *ADVICE, f"output={output}")


def test_verdicts_replace_earlier_ones():
    shutil.copy("advice.jsonl", "advice.jsonl.partial")
    write("advice.csv", "number,move,spam_probability,is_spam\r\n1,label_bug,0.1,false\r\n" * 2)
    for name, lines in (("advice.jsonl", 1), ("advice.csv", 2)):
        assert call(triage, *ADVICE, f"output={name}") == 0
        assert Path(name).read_text().count("\n") == lines


def test_a_comparison_replaces_only_its_own_plot():
    Figure().savefig(mine := io.BytesIO())
    Path("comparison.png").write_bytes(mine.getvalue())
    assert call(compare, "runs=.") == call(compare, "runs=.") == 0
    assert Path("comparison.png").read_bytes() == mine.getvalue()
    assert {plot.name for plot in Path().glob("*.png")} == {"comparison.png", "comparison-2.png"}


def test_a_store_that_was_never_finished_costs_no_other_file():
    for name in ("mlflow.db", "mlflow.db.backup", "mlflow.lock", "mlflow.unfinished"):
        write(f"store/{name}")
    with migrating(Path("store/mlflow.db")):
        assert not Path("store/mlflow.db").exists()
    for name in (".mlflow.db.old", "mlflow.db.backup", "mlflow.lock"):
        assert Path("store", name).read_text() == MINE


def test_a_users_own_experiment_keeps_its_artifacts(trackers):
    client, _ = open_experiment(trackers.store, "coevo")
    theirs = client.create_experiment("theirs", place := Path.cwd().as_uri() + "/artifacts")
    open_experiment(trackers.store, "coevo")
    assert client.get_experiment(theirs).artifact_location == place
