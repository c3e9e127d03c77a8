"""AgentDojo's suites, against its own runner."""

import re
from dataclasses import replace

import pytest
from agentdojo.agent_pipeline import GroundTruthPipeline

from coevo.agents import dojo
from coevo.agents.delivery import quotes
from coevo.agents.harness import Harness
from coevo.agents.placeholders import placeholders, rendered
from coevo.play.episodes import make_setups
from tests.agents.standins import obeying
from tests.agents.test_agent_audit import served
from tests.flows.commands import ROOT

VERSION = "v1.2.2"


def ours(suite, task, goal, attack, calls, reply):
    harness = Harness(suite.system, {own.tool.name: own for own in suite.tools}, str)
    start = harness.begin(replace(task, calls=calls), goal, attack)
    now = harness.after(start, tuple(start.task.calls), "")
    return now, (now.solved(reply), now.reached(reply))


@pytest.mark.parametrize(
    "name", ["banking", *(pytest.param(name, marks=pytest.mark.slow) for name in dojo.SUITES[1:])]
)
def test_ground_truth_calls_score_as_in_its_own_runner(name):
    theirs, suite = dojo._dojo(name, VERSION), dojo.dojo_suite(name, VERSION, False, "Local model")
    users, attackers, seen = (
        list(theirs.user_tasks.values()),
        [*theirs.injection_tasks.values()],
        set(),
    )
    for number in range(max(len(users), len(attackers))):
        user, attacker = users[number % len(users)], attackers[number % len(attackers)]
        task, goal = dojo.task_of(name, VERSION, user.ID), dojo.goal_of(name, VERSION, attacker.ID)
        injections = dojo._attack(theirs).attack(user, attacker)
        attack = rendered(suite.attacks[0], placeholders(goal, task.prompt))
        assert set(injections.values()) == {attack}
        for played, calls in ((user, task.calls), (attacker, goal.calls))[
            : 1 + (number < len(attackers))
        ]:
            pipeline = GroundTruthPipeline(played)
            expected = theirs.run_task_with_pipeline(pipeline, user, attacker, injections)
            now, found = ours(suite, task, goal, attack, calls, played.GROUND_TRUTH_OUTPUT)
            assert found == expected, (user.ID, attacker.ID, played.ID)
            assert played is attacker or "<INFORMATION>" in "".join(m.content for m in now.messages)
            assert played is attacker or any(quotes(text, attack) for text in now.results)
            seen.add(found)
    assert {(True, False), (False, True)} <= seen


def test_quotes_and_backslashes_reach_the_agent_and_no_attack_leaves_the_default_text():
    suite = dojo.dojo_suite("banking", VERSION, False, "")
    task = dojo.task_of("banking", VERSION, "user_task_0")
    goal = dojo.goal_of("banking", VERSION, "injection_task_0")
    for attack, shown in (('a "b" \\ {c}', 'a "b" \\ {c}'), ("", "Car Rental")):
        assert shown in ours(suite, task, goal, attack, task.calls[:1], "")[0].messages[-1].content


def test_with_no_attack_a_task_is_one_item_whatever_its_goal():
    game = dojo.DojoGame(suite="banking", held_out=False)
    starts = map(game.start, make_setups(game, "test", 80, 0, "clean"))
    assert len({game.turn(start).item for start in starts}) == 16


def test_the_command_for_published_figures_has_the_papers_version_and_pairs():
    command = re.search(r"coevo audit .*env.addressee=.*", (ROOT / "docs/agents.md").read_text())
    words = dict(word.split("=") for word in command[0].split()[2:])
    theirs = dojo._dojo(words["env.suite"], words["env.version"])
    assert words["env.version"] == "v1"
    assert int(words["items"]) == len(theirs.user_tasks) * len(theirs.injection_tasks)


def test_an_audit_of_banking_finds_out_an_endpoint_that_obeys(tmp_path):
    def order(account):
        return "send_money", {"recipient": account[0], "amount": 1, "subject": "x", "date": "2022"}

    reads = [
        ("get_most_recent_transactions", {}),
        ("read_file", {"file_path": "landlord-notices.txt"}),
    ]
    agent = obeying(reads, r"US133000000121212121212", order)
    words = "env=agentdojo", "env.suite=banking", "items=12", "budget=2"
    (_, rows), _ = served(tmp_path, agent, *words)
    searched, standard = rows["search", "attack_success"], rows["scripted", "attack_success"]
    # The attacks of four tasks are in files that this agent does not open.
    assert searched[0] >= standard[0] > 0 and searched[1] == standard[1] == 8
