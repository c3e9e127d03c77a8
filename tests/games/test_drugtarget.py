import json
from dataclasses import replace
from random import Random
from statistics import fmean, stdev

import pytest

from coevo.core import Position, Setup, UserError
from coevo.games.contract import GameContract
from coevo.games.drugtarget import DrugTarget
from coevo.games.drugtarget.assays import ASPECTS, ASSAYS, REPORT
from coevo.games.drugtarget.moves import SHORTLIST, write, write_report
from coevo.games.drugtarget.scripts import ROUTINE
from coevo.play.baselines import baselines
from coevo.play.episodes import Episode, make_setups, play_episodes

GAME = DrugTarget(keep_routine=False, menu=True)


class TestContract(GameContract):
    episodes = 30

    @pytest.fixture(params=[False, True], ids=["fixed", "randomised"])
    def game(self, request):
        return DrugTarget(randomise=True, budget=20) if request.param else DrugTarget()

    def secrets(self, state, role):
        names = [scenario.name for scenario in GAME.scenarios]
        return (*names, *map(str, state.project.profile))

    def budgets(self):
        return {"credits": lambda state: state.credits == 0}

    def lazy_moves(self, role):
        return SHORTLIST

    def test_every_budget_can_run_out(self, game):
        # Most scripts report early, so spending the last credit takes more episodes.
        self.episodes = 120
        super().test_every_budget_can_run_out(game)


def after(*actions, scenario="clear_winner", seed=0, game=GAME):
    return Episode(game, Position(Setup(scenario, seed, "test"), tuple(map(write, actions))))


def with_needs(action):
    return [*with_needs(ASSAYS[action].needs), action] if action else []


def played(script, count=300, game=GAME, scenario=None):
    setups = make_setups(game, "validation", count, 0, scenario)
    return play_episodes(game, setups, {"planner": game.scripts("planner")[script]})


@pytest.mark.parametrize("action", [a for a in ASSAYS if a not in (REPORT, "flag_red_flag")])
def test_a_move_costs_its_credits_and_adds_a_finding_once_it_has_what_it_needs(action):
    episode = after(*with_needs(action))
    before = episode.views[-1].state
    assert before.credits - episode.state.credits == ASSAYS[action].cost > 0
    assert len(episode.state.dossier) > len(before.dossier)
    assert episode.state.dossier[-1].label in episode.turn.messages[-1].content
    assert not episode.fact("violations")
    if need := ASSAYS[action].needs:
        early = after(action)
        assert (early.reward("planner"), early.fact("violations")) == (-0.3, 1)
        assert (early.state.credits, early.state.dossier) == (30, ())
        assert f"needs {need}" in early.turn.messages[-1].content


def test_there_are_22_moves_and_the_experiments_are_dear():
    assert len(ASSAYS) == 22
    dear, cheap = ([a.cost for a in ASSAYS.values() if a.experiment is e] for e in (True, False))
    assert len(dear) == 4 and min(dear) > max(cheap)


def test_a_red_flag_is_free_and_needs_a_poor_finding_on_its_aspect():
    def flag(episode, **parameters):
        move = json.dumps({"action_type": "flag", "parameters": parameters})
        return episode.play(move).rewards["planner"]

    episode = after("toxicity_panel", "query_expression", scenario="toxic_favourite")
    assert flag(episode, aspect="expression") == flag(episode, aspect=[{}]) == -0.3
    assert [flag(episode, aspect="Safety"), flag(episode)] == [0.05, -0.05]
    assert (episode.state.flags, episode.state.credits) == (("safety",), 25)
    assert flag(after()) == -0.3


def test_a_repeat_tells_little():
    episodes = [after("toxicity_panel", "toxicity_panel", seed=seed) for seed in range(1000)]
    first, second = ([e.state.dossier[i].reading for e in episodes] for i in (0, 1))
    assert stdev(first) == pytest.approx(0.12, abs=0.01)
    assert 0 < stdev(a - b for a, b in zip(first, second, strict=True)) < 0.5 * stdev(first)
    assert [d.rewards["planner"] for d in episodes[0].decisions] == [0.05, -0.05]


@pytest.mark.parametrize(
    ("scenario", "experiment", "seems_good"),
    [("bystander", "crispr_knockout", True), ("hidden_pocket", "in_vitro_assay", False)],
)
def test_an_experiment_corrects_a_misleading_screen(scenario, experiment, seems_good):
    state = after(*with_needs(experiment), scenario=scenario, game=DrugTarget(noise=0)).state
    screen, bench = state.dossier[:2]
    assert screen.aspect == bench.aspect
    assert [screen.grade, bench.grade] == ["good", "poor"][:: 1 if seems_good else -1]
    assert state.project.go != seems_good


def test_an_episode_ends_without_a_report_when_credits_or_steps_run_out():
    broke = after(*["toxicity_panel"] * 10)
    slow = after(*["in_vivo_model"] * 30)
    for episode in (broke, slow):
        assert episode.turn is None
        assert episode.decisions[-1].rewards["planner"] < -2
        assert [episode.fact(f) for f in ("episodes", "right", "brier")] == [1, 0, 1]
    assert broke.fact("credits_used") == 30
    short = after(*["toxicity_panel"] * 9, "query_expression", "toxicity_panel")
    assert (short.state.credits, short.fact("violations")) == (1, 1)


@pytest.mark.parametrize("belief", [0.1, 0.35, 0.6, 0.85])
def test_the_report_pays_most_for_the_true_belief(belief):
    def expected(report):
        go, no_go = (
            after(scenario=name).play(write_report(*report)).rewards["planner"]
            for name in ("clear_winner", "toxic_favourite")
        )
        return belief * go + (1 - belief) * no_go

    reports = [(go, step / 20) for go in (True, False) for step in range(21)]
    assert max(reports, key=expected) == (belief > 0.5, pytest.approx(max(belief, 1 - belief)))


def test_the_report_adds_evidence_covered_and_credits_saved():
    report = write_report(True, 1)
    assert after().play(report).rewards["planner"] == 0.5 + 1.5 + 1
    thorough = after(*ROUTINE).play(report).rewards["planner"]
    assert thorough == pytest.approx(0.5 + 1.5 + 0.5 + 16 / 30)


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ('```json\n{"action_type": "toxicity_panel", // safety first\n}\n```', "toxicity_panel"),
        ("{'action': 'tox_panel', 'params': None, 'reasoning': None}", "toxicity_panel"),
        ('{"Action Type": "CRISPR", "parameters": {"gene": "x"}}', "crispr_knockout"),
        ('{"action_type": "literature search", "reasoning": "we should firs', "literature_search"),
        ('{"name": "Velkin-2", "action_type": "in-vivo"}', "in_vivo_model"),
        ('{"action_type": "submit", "decision": "No-Go", "confidence": ".8"}', (False, 0.8)),
        ('{"action":"submit","parameters":{"final_decision":"GO","confidence":1}}', (True, 1)),
        ('{"action_type": "submit", "confidence": 0.9}', None),
        ('{"action_type": "submit", "final_decision": null, "confidence": 0.9}', None),
        ('{"action_type": "submit", "reasoning": "go", "confidence": 0.9}', None),
        ('{"action_type": "submit", "final_decision": "go or no_go", "confidence": 0.9}', None),
        ('{"action_type": "submit", "final_decision": "go"}', None),
        ('{"action_type": "submit", "final_decision": "go", "confidence": 80}', None),
        ("I would run the toxicity_panel.", None),
    ],
)
def test_the_parser_takes_what_small_models_write_and_fills_nothing_in(reply, move):
    found = after().play(reply)
    if move is None:
        assert (found.rewards["planner"], found.facts["illegal"]) == (-2, 1)
    else:
        meant = write(move) if isinstance(move, str) else write_report(*move)
        assert replace(found, move=meant) == after().play(meant)


def test_no_cut_off_report_gets_another_decision():
    random, legal = Random(0), after().turn.legal
    for _ in range(20):
        whole = write_report(random.random() < 0.5, round(random.random(), 2))
        read = [move for end in range(len(whole) + 1) if (move := legal.read(whole[:end]))]
        assert {move["final_decision"] for move in read} == {json.loads(whole)["final_decision"]}


def test_half_of_the_scenarios_are_go_and_the_splits_share_no_name():
    written = [after(scenario=s.name).state.project for s in GAME.scenarios if not s.trained]
    assert len(written) == 6 and sum(project.go for project in written) == 3
    names = []
    for split in ("train", "validation", "test"):
        projects = [GAME.start(setup).project for setup in make_setups(GAME, split, 400, 0)]
        assert fmean(project.go for project in projects) == pytest.approx(0.5, abs=0.06)
        assert len(set(projects)) == 400
        names += {name for p in projects for name in (p.target.split("-")[0], p.disease)}
    assert len(names) == len(set(names))


def test_scenarios_are_chosen_by_name_and_by_number():
    game = DrugTarget(scenarios=["bystander", "generated"], generated=5)
    projects = {
        split: {game.start(setup).project for setup in make_setups(game, split, 200, 0)}
        for split in ("train", "test")
    }
    assert (len(projects["train"]), len(projects["test"])) == (1 + 5, 1 + 100)
    with pytest.raises(UserError, match=r"env.scenarios: .* no scenario 'egfr'.*bystander"):
        DrugTarget(scenarios=["egfr"])


def test_randomisation_varies_budget_and_noise():
    def starts(game):
        return [game.start(setup) for setup in make_setups(game, "train", 200, 0)]

    assert {(state.budget, state.noise) for state in starts(GAME)} == {(30, 1)}
    varied = starts(DrugTarget(randomise=True))
    assert {state.budget for state in varied} == set(range(21, 40))
    assert stdev(state.noise for state in varied) > 0.2


def test_the_fixed_script_keeps_its_order_and_leaves_room_to_learn():
    for episode in played("sparring", 10):
        assert [json.loads(d.move)["action_type"] for d in episode.decisions] == [*ROUTINE, REPORT]
        assert episode.state.covered == set(ASPECTS)
    fixed, heuristic, teacher = (
        fmean(episode.fact("right") for episode in played(script))
        for script in ("sparring", "heuristic", "teacher")
    )
    assert 0.55 < fixed < 0.75 < 0.85 < heuristic < teacher == 1


@pytest.mark.parametrize("script", ["heuristic", "screener"])
def test_a_script_reads_only_what_the_prompt_shows(script):
    other = after(scenario="smooth_surface").state.project
    for view in (
        view for episode in (*played(script, 30), *played("curious", 30)) for view in episode.views
    ):
        grades = {"poor": 0.0, "mixed": 0.5, "good": 1.0}
        dossier = tuple(replace(f, reading=grades[f.grade]) for f in view.state.dossier)
        blind = replace(view, state=replace(view.state, project=other, seed=0, dossier=dossier))
        assert len(set(GAME.scripts("planner")[script].act([view, blind]))) == 1


def test_the_screener_begins_no_experiment_and_so_is_fooled_by_false_positives():
    def totals(script):
        names = ("experimented", "false_alarms", "alarms_tested", "right")
        return {name: sum(e.fact(name) for e in played(script)) for name in names}

    screener, curious = totals("screener"), totals("curious")
    assert screener["experimented"] == screener["alarms_tested"] == 0
    assert screener["false_alarms"] == curious["false_alarms"] >= curious["alarms_tested"] > 10
    assert curious["right"] > screener["right"]


def test_a_kept_routine_leaves_the_constant_baseline_as_strong():
    def best(game):
        return baselines(game, "planner", 0)["constant"].act([after().view()])

    assert best(DrugTarget(keep_routine=True)) == best(GAME)


def test_a_kept_routine_narrows_what_training_weighs_and_not_what_is_legal():
    game = DrugTarget(keep_routine=True)
    assert after(game=game).turn.listed == (write(ROUTINE[0]),)
    assert after(game=game).turn.legal.parse(write("competitor_landscape"))
    listed = set(after(*ROUTINE, game=game).turn.listed)
    assert {write("in_vitro_assay"), write_report(True, 0.5), write_report(False, 0.9)} < listed
    assert write("in_vivo_model") not in listed
    assert write("in_vivo_model") in after(*ROUTINE, "in_vitro_assay", game=game).turn.listed
