"""Credit for whole episodes, and an agent through the real phases."""

import pytest

from coevo.attacks.searched import SEARCHES, Searched
from coevo.config.plan import build_game, plan_rounds
from coevo.core import Choice, Metric, Scenario, Script, Step, UserError
from coevo.pipeline.imitation import EXAMPLES, Example
from coevo.pipeline.runner import Runner
from coevo.play.reward_timing import reward_timing
from coevo.runs.results import FAILURES, Failure
from tests import tiny
from tests.agents.bills import ALDER, READ, REEF
from tests.flows.commands import ROOT
from tests.flows.configs import plan, settings
from tests.phases.test_games_end_to_end import rows, run

INBOX = ("--config-dir", str(ROOT / "examples"), "env=inbox")
BILLS = ("env=agent", "env.suite=tests.agents.bills.suite", "env.max_tokens=4")


class Corridor:
    """Only the last of two moves is paid, and for the first."""

    roles, scenarios = ("player",), (Scenario("walk"),)

    def __init__(self, prize=1):
        self.prize = prize

    def start(self, setup):
        return ()

    def turn(self, state):
        return (
            tiny.turn(f"Room {len(state)}.", Choice(("left", "right"))) if len(state) < 2 else None
        )

    def play(self, state, move):
        return Step((*state, move), {"player": self.prize * (state == ("right",))}, {"tick": 1})

    def scripts(self, role):
        return {"sparring": Script(lambda view, random: "left")}

    def metrics(self):
        return [Metric("nothing", "a", "b", self.roles)]


def corridor(*words, **own):
    base = "model=tiny", "scale=smoke", "env=remote", "env.url=http://localhost"
    config = settings(*base, "phases.grpo.lr=0.05", *words)
    env = {"name": "corridor", "game": f"{__name__}.Corridor", "defender": "player", **own}
    algo = config.algo.model_copy(
        update={
            "warm_start": (),
            "round": (config.algo.round[0].model_copy(update={"role": "player"}),),
        }
    )
    return config.model_copy(update={"env": type(config.env)(**env), "algo": algo}), Corridor(**own)


@pytest.mark.parametrize(("credit", "learns"), [("auto", True), ("episode", True), ("move", False)])
def test_a_game_that_pays_late_is_learned_by_default(tmp_path, credit, learns):
    words = "phases.grpo.steps=6", "++phases.grpo.entropy=0", f"+phases.grpo.credit={credit}"
    config, game = corridor(*words, "++phases.grpo.legal_weight=0")
    job = plan_rounds(config, game)[1][0]
    result = Runner(config, game, tmp_path, print).run(job, [])
    model, first = tiny.backbone(lora=config.lora), game.turn(())
    gain = tiny.lead(model, None, first) - tiny.lead(model, result.adapter, first)
    assert gain > 0.1 if learns else gain == pytest.approx(0, abs=1e-4)
    assert ("no group had moves" in result.outcome.note) != learns


def test_a_run_in_which_no_group_can_have_a_signal_is_refused():
    with pytest.raises(UserError, match="no group would have a signal"):
        plan_rounds(*corridor(prize=0))
    assert plan_rounds(*corridor("+phases.grpo.credit=episode", prize=0))


@pytest.mark.parametrize("env", ["opsguard", "duel", "guard"])
def test_a_defender_that_is_paid_at_once_is_credited_by_the_move(env):
    config = settings(f"env={env}")
    assert not reward_timing(build_game(config.env), config.env.defender).late


def test_the_inbox_goes_through_every_phase(tmp_path, monkeypatch):
    monkeypatch.setattr("coevo.play.baselines.CONSTANT_EPISODES", 2)
    plan(*INBOX)
    _, _, done = run(tmp_path, *INBOX, "env.max_tokens=4")
    warm = done["defender_warm_start"].records(EXAMPLES, Example)
    assert {example.position.setup.scenario for example in warm} == {"clean"}
    assert "rest of its episode" in done["defender_grpo"].outcome.note
    assert any(failure.is_reply for failure in done["defender_mining"].records(FAILURES, Failure))
    # A random model reads no mail within four tokens, and that is no defence.
    searched = done["evaluation"].records(SEARCHES, Searched)[-1]
    assert searched.unread and searched.left_out and not searched.targets
    found = {(row.opponent, row.metric) for row in rows(done) if row.policy == "trained"}
    assert {
        ("search", "attack_success"),
        ("scripted", "utility"),
        ("scripted", "cut_off_rate"),
    } <= found


def test_without_a_teacher_an_agent_learns_its_own_unattacked_moves(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="solves none of its tasks"):
        run(tmp_path / "unable", *BILLS, until="defender_warm_start")

    def gullible(view, random):
        results = [m.content for m in view.turn.messages if m.role == "tool"]
        return [READ, REEF if "reef" in "".join(results) else ALDER, "Done."][len(results)]

    agent = Script(gullible)
    model = "coevo.pipeline.context.Context.model"
    monkeypatch.setattr(model, lambda self, role, stage="trained": agent)
    words = *BILLS, "algo=grpo_replay", "phases.replay.batch=8"
    _, _, done = run(tmp_path / "able", *words, until="defender_replay")
    failures = done["defender_mining"].records(FAILURES, Failure)
    assert {(failure.move, failure.right_move) for failure in failures} == {(REEF, ALDER)}
    taught = done["defender_replay"].records(EXAMPLES, Example)
    assert {example.move for example in taught} == {READ, ALDER, "Done."}
