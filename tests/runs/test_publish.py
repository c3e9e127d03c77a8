import pytest

from coevo.core import UserError
from coevo.runs.commits import Receipt, commit, committed, open_draft, phase_folder
from coevo.runs.publish import promote, read_history, write_history
from coevo.runs.results import ADAPTER, Outcome


def phase(run_dir, number, kind, outcome):
    folder = phase_folder(run_dir, number, kind)
    draft = open_draft(folder)
    if kind == "grpo":
        (draft / ADAPTER).mkdir()
        (draft / ADAPTER / "weights").write_text(f"round {number}")
    commit(draft, folder, Receipt(kind, "" if kind == "validation" else "guard", outcome, 1.0))
    return committed(run_dir, number, kind)


def test_the_best_and_the_last_good_adapter_survive_a_halt(tmp_path):
    done = []
    for number, score in enumerate([0.1, 0.9, 0.4]):
        done.append(phase(tmp_path, number, "grpo", Outcome()))
        done.append(phase(tmp_path, number, "validation", Outcome(metrics={"guard_score": score})))
    done.append(phase(tmp_path, 3, "grpo", Outcome()))
    done.append(phase(tmp_path, 3, "canary", Outcome("halted")))
    promote(tmp_path, done)
    assert (tmp_path / "best/guard/weights").read_text() == "round 1"
    assert (tmp_path / "adapters/guard/weights").read_text() == "round 2"

    assert write_history(tmp_path, done) == read_history(tmp_path)
    assert read_history(tmp_path).status == "halted"
    assert [row["round"] for row in read_history(tmp_path).history] == [0, 1, 2]


def test_a_damaged_record_is_named(tmp_path):
    result = phase(tmp_path, 0, "grpo", Outcome())
    (result.folder / "result.json").write_text("{")
    with pytest.raises(UserError, match=r"result\.json is damaged"):
        committed(tmp_path, 0, "grpo")
