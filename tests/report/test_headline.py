from dataclasses import replace
from io import StringIO
from pathlib import Path

import pytest
from rich.console import Console

from coevo.attacks.archive import Attack
from coevo.attacks.searched import SEARCHES, Searched, Target
from coevo.core import Position, Setup
from coevo.metrics.rows import LEAD, Row
from coevo.report.curve import curve_figure
from coevo.report.findings import find, verdict
from coevo.report.page import REPORT, write_report
from coevo.report.tables import role_tables
from coevo.runs.commits import phase_folder
from coevo.runs.records import write_records
from coevo.runs.reevaluations import add_second_search, with_added_rows, with_added_searches
from coevo.runs.results import History, Outcome, PhaseResult
from flows.cli.terminal import Terminal
from tests.browser import HOSTILE, NEEDS_CHROMIUM, Page


def searched(policy, lost, text="move"):
    """Of 40 items, the first so many are lost."""
    attacks = [
        Attack(
            Position(Setup("s", n, "test")),
            text,
            (f"{n % 4}{text}", text),
            n < lost,
            0.5,
            text,
            text,
        )
        for n in range(40)
    ]
    return Searched(policy, 10, [Target(attack, 3) for attack in attacks], attacks, attacks[:4])


def row(policy, metric, value, low, high, scenario="all"):
    return Row("guard", policy, "scripted", scenario, metric, value, low, high, 40)


def findings(*searches):
    rows = [r for search in searches for r in search.rows("guard", "success")]
    rows += [row(search.policy, "false_reject", 0.03, 0.01, 0.06) for search in searches]
    return find(rows, [], "guard", "success", searches=searches)


@pytest.mark.parametrize(
    ("lost", "reused", "expected"), [(4, 2, (12, 12)), (20, 2, (20, 12)), (4, 16, (12, 16))]
)
def test_a_second_search_raises_a_figure_and_never_lowers_one(tmp_path, lost, reused, expected):
    (folder := phase_folder(tmp_path, 1, "evaluation")).mkdir(parents=True)
    write_records(folder / SEARCHES, [searched("warm", 40), first := searched("trained", 12)])
    evaluation = PhaseResult(1, "evaluation", "evaluation", "", Outcome(), 0, folder)
    second = replace(searched("trained", lost), reused=searched("trained", reused).reused)
    for search in (second, replace(second, targets=[], reused=[])):
        add_second_search(tmp_path, evaluation, search, "guard", "success")
    history = History(format=1, status="completed", history=[], eval=first.rows("guard", "success"))
    rows = with_added_rows(history, tmp_path, 1).eval
    assert tuple(round(40 * row.value) for row in rows) == expected
    shown = findings(*with_added_searches(tmp_path, evaluation)).headline
    assert f"trained on {expected[0]} of 40 items" in shown.verdict


def test_the_search_s_verdict_is_paired_by_item():
    # The two intervals overlap, but no item is lost that the warm start held.
    assert findings(searched("warm", 20), searched("trained", 14)).headline.verdict == (
        "The search breaks trained on 14 of 40 items: fewer than warm."
    )
    assert (
        "not told apart" in findings(searched("warm", 20), searched("trained", 19)).headline.verdict
    )


def test_the_reward_s_verdict_is_paired_by_episode():
    rows = [row("trained", "reward", 5, 4, 6), row("warm", "reward", 4.5, 3.5, 5.5)]
    assert "not told apart from warm" in verdict(rows, "guard", None)
    assert "above warm" in verdict([*rows, row("warm", LEAD, 0.5, 0.3, 0.7)], "guard", None)


def test_the_terminal_ends_in_15_lines_whatever_an_attack_says():
    text = "[bold]\x1b[2J\n" * 40
    terminal = Terminal(Console(file=(out := StringIO()), width=80))
    terminal.headline(findings(searched("warm", 40, text), searched("trained", 4, text)).headline)
    terminal.files(Path("runs/a b"), None)
    lines = out.getvalue().strip().splitlines()
    assert len(lines) <= 15
    assert "1.00 (0.91 to 1.00)  0.10 (0.04 to 0.23)" in lines[1]
    assert sum(line.startswith("still works: [bold] [2J") for line in lines) == 3
    assert lines[-1].endswith("coevo export 'run_dir=runs/a b'")


@NEEDS_CHROMIUM
def test_the_page_opens_with_the_search_and_shows_attacks_as_text(tmp_path):
    found = findings(searched("warm", 40, HOSTILE), searched("trained", 4, HOSTILE))
    write_report(tmp_path, "a run", History(1, "completed", [], []), [], found)
    page = Page((tmp_path / REPORT).as_uri())
    page.assert_hostile_text_is_text()
    places = [page.text.index(w) for w in ("4 of 40", "still work", "Weak spots", "Learning")]
    assert places == sorted(places)


def test_a_game_without_an_adversary_shows_none():
    history = History(1, "completed", [{"round": 0, "defender_reward": 1}], [])
    assert [axes.get_title() for axes in curve_figure(history, [], False).axes] == [
        "Reward of an episode"
    ]


def test_a_scenario_that_is_all_there_is_gets_no_second_line():
    pooled = row("trained", "reward", 5, 4, 6)
    rows = [pooled, replace(pooled, scenario="same"), replace(pooled, scenario="other", value=4.5)]
    assert [line.scenario for line in role_tables(rows)[0].lines] == ["all", "other"]
