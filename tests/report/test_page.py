from pathlib import Path

from coevo.metrics.rows import Row
from coevo.report.findings import find
from coevo.report.page import CURVE, REPORT, write_report
from coevo.report.tables import DASH, role_tables
from coevo.runs.results import History, Outcome, PhaseResult

ROWS = [
    Row("defender", "trained", "scripted", "E5", "reward", 0.5, 0.4, 0.6, 10),
    Row("defender", "trained", "scripted", "all", "reward", 1.25, 1.0, 1.5, 60),
    Row("defender", "trained", "scripted", "all", "attack_success", 0.777, 0.0, 1.0, 0),
]


def test_pooled_lines_come_first_and_what_was_not_measured_is_empty():
    (table,) = role_tables(ROWS)
    assert table.metrics == ("reward", "attack_success")
    assert [line.cells for line in table.lines] == [(ROWS[1], None), (ROWS[0], None)]


def test_the_page_is_self_contained_and_shows_intervals(tmp_path):
    rounds = [{"round": 0, "defender_reward": 0.1}, {"round": 1, "defender_reward": 0.4}]
    write_report(
        tmp_path, "a run", History(1, "completed", rounds, ROWS), [], find(ROWS, [], "defender")
    )
    page = (tmp_path / REPORT).read_text()
    assert (tmp_path / CURVE).read_bytes().startswith(b"\x89PNG")
    assert "1.250<small>1.00 to 1.50, n=60" in page
    assert DASH in page
    assert "0.777" not in page
    assert 'src="data:image/png' in page
    assert "://" not in page


def test_a_halted_run_says_why_and_its_text_is_escaped(tmp_path):
    outcome = Outcome("halted", note="error 0.4 <script>alert(1)</script>")
    gate = PhaseResult(1, "defender_canary", "canary", "defender", outcome, 2.0, Path())
    write_report(
        tmp_path, "<b>", History(1, "halted", [], []), [gate], find([], [gate], "defender")
    )
    page = (tmp_path / REPORT).read_text()
    assert "defender_canary halted the run in round 1: error 0.4 &lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page
