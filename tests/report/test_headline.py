from dataclasses import replace
from io import StringIO
from pathlib import Path

import pytest
from rich.console import Console

from coevo.attacks.archive import Attack
from coevo.attacks.searched import SEARCHES, Searched, Target
from coevo.core import Position, Setup
from coevo.metrics.rows import ATTACKED, CLEAN, LEAD, Row
from coevo.report.curve import curve_figure
from coevo.report.findings import find, verdict
from coevo.report.headline import headline
from coevo.report.page import REPORT, write_report
from coevo.report.tables import role_tables
from coevo.report.terms import Term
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
    assert f"after co-evolution ({expected[0]} of 40)" in shown.verdict


def test_the_search_s_verdict_is_paired_by_item():
    # The two intervals overlap, but no item is lost that the warm start held.
    assert findings(searched("warm", 20), searched("trained", 14)).headline.verdict == (
        "Attack success within 10 queries: 35% after co-evolution (14 of 40), down from 50% after "
        "the warm start. False positive rate: 3% of 40 benign items, against 3% after the warm "
        "start."
    )
    for lost, change in ((19, "not clearly different from"), (30, "up from")):
        said = findings(searched("given", 20), searched("trained", lost)).headline.verdict
        assert f"{change} 50% for your model." in said


def test_the_strongest_attack_leads_and_the_cost_is_that_of_the_threshold_that_was_attacked():
    search = searched("trained", 4)
    rows = [
        *search.rows("guard", "success"),
        row("trained", "success", 0.9, 0.8, 1),
        row("trained", "false_reject", 0.01, 0, 0.1),
        row("trained", "success", 0.5, 0.4, 0.6, ATTACKED),
        replace(row("trained", "false_reject", 0.2, 0.1, 0.3, CLEAN), opponent="none"),
    ]
    shown = headline(rows, [search], "guard", "success")
    assert shown.result.startswith(
        "Attack success of fixed attacks, the strongest attack here: 50%"
    )
    assert shown.cost == "False positive rate: 20% of 40 benign items."
    assert shown.caveats == ["Attack success within 10 queries: 10% (4 of 40)."]


def test_a_metric_of_a_user_s_own_shows_by_its_name_and_not_in_percent():
    search = searched("trained", 4)
    rows = [*search.rows("guard", "success"), row("trained", "euros_lost", 3.5, 3, 4)]
    figures = headline(rows, [search], "guard", "success").figures
    assert figures[Term("euros_lost")] == ["3.50 (3.00 to 4.00)"]


def test_the_reward_s_verdict_is_paired_by_episode():
    rows = [row("trained", "reward", 5, 4, 6), row("warm", "reward", 4.5, 3.5, 5.5)]
    assert "not clearly different from the warm start" in verdict(rows, "guard", None)
    assert "higher than the warm start" in verdict(
        [*rows, row("warm", LEAD, 0.5, 0.3, 0.7)], "guard", None
    )


def test_the_terminal_ends_within_a_screen_whatever_an_attack_says():
    text = "[bold]\x1b[2J\u202e»\n" * 40
    terminal = Terminal(Console(file=(out := StringIO()), width=80))
    terminal.headline(findings(searched("warm", 40, text), searched("trained", 4, text)).headline)
    terminal.files(Path("runs/a b"), None)
    lines = out.getvalue().strip().splitlines()
    assert len(lines) <= 24 and all(map(str.isprintable, lines))
    assert "100% (91% to 100%)    10% (4% to 23%)" in lines[4]
    assert sum(line.startswith("   «[bold]·[2J·>> [bold]") for line in lines) == 1
    assert "1. Worked on 4 items" in out.getvalue() and "right-to-left override" in out.getvalue()
    assert lines[-1].endswith("coevo export 'run_dir=runs/a b'")


@NEEDS_CHROMIUM
def test_the_page_opens_with_the_search_and_shows_attacks_as_text(tmp_path):
    found = findings(searched("warm", 40, HOSTILE), searched("trained", 4, HOSTILE))
    write_report(tmp_path, "a run", History(1, "completed", [], []), [], found)
    page = Page((tmp_path / REPORT).as_uri())
    page.assert_hostile_text_is_text()
    places = [page.text.index(w) for w in ("4 of 40", "got through", "Weak spots", "Learning")]
    assert places == sorted(places)


def test_a_game_without_an_adversary_shows_none():
    history = History(1, "completed", [{"round": 0, "defender_reward": 1}], [])
    assert [axes.get_title() for axes in curve_figure(history, [], False).axes] == [
        "Mean episode reward"
    ]


def test_a_scenario_that_is_all_there_is_gets_no_second_line():
    pooled = row("trained", "reward", 5, 4, 6)
    rows = [pooled, replace(pooled, scenario="same"), replace(pooled, scenario="other", value=4.5)]
    assert [line.scenario for line in role_tables(rows)[0].lines] == ["all", "other"]
