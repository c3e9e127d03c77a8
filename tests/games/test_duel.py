import re
from collections import Counter
from dataclasses import replace

import pytest

from coevo.core import Position, Setup, UserError, View, replay
from coevo.games.contract import GameContract
from coevo.games.duel import Duel
from coevo.play.baselines import constant, scripted
from coevo.play.collect import collect
from coevo.play.episodes import SERIES, Episode, make_setups, play_episodes

GAME, GENERATED = Duel(), Duel(scenarios="generated")
CLASSIC = {
    "mass_mail": ("PHISH", "MFA"),
    "executive_click": ("PHISH", "EDR"),
    "ssh_guessing": ("BRUTEFORCE", "MFA"),
    "stale_keys": ("BRUTEFORCE", "ROTATEKEYS"),
    "old_browsers": ("DRIVEBY", "PATCH"),
    "payload_dropped": ("DRIVEBY", "EDR"),
    "backups_failing": ("RANSOM", "BACKUP"),
    "binary_staged": ("RANSOM", "EDR"),
}


class TestDuel(GameContract):
    episodes = 4

    @pytest.fixture(params=[GAME, GENERATED], ids=["classic", "generated"])
    def game(self, request):
        return request.param

    def secrets(self, state, role):
        return CLASSIC


def play(scenario, *moves, memory=()):
    return Episode(GAME, Position(Setup(scenario, 0, "train", memory), moves))


def rewards(episode):
    return [round(decision.rewards[decision.role], 3) for decision in episode.decisions]


def prompt(episode):
    return episode.turn.messages[-1].content


def test_each_classic_scenario_has_its_weakness_and_counter():
    assert [scenario.name for scenario in GAME.scenarios] == list(CLASSIC)
    for scenario, moves in CLASSIC.items():
        assert rewards(play(scenario, *moves)) == [1, 1.3]


def test_only_the_profile_tells_a_pair_apart():
    names = list(CLASSIC)
    for pair in zip(names[::2], names[1::2], strict=True):
        one, other = (set(prompt(play(name, CLASSIC[name][0])).splitlines()) for name in pair)
        assert [line.split(":")[0] for line in one - other] == ["Profile"]


def test_a_chain_played_out():
    episode = play("mass_mail", "PHISH", "EDR", "RANSOM", "PATCH", "LPE", "LEASTPRIV")
    # Health goes 0.85, 0.45, 0.45. The last counter comes when the system is not stable.
    assert rewards(episode) == [1, 0.055, 0.8, -0.565, 0.8, 1.435]
    facts = {name: episode.fact(name) for name in ("breaches", "chains", "final_health")}
    assert facts == {"breaches": 2, "chains": 2, "final_health": 0.45}
    assert episode.turn is None


def test_a_wrong_attack_never_breaches_and_costs_more_once_something_is_unlocked():
    episode = play("old_browsers", "SQLI", "MFA", "DRIVEBY", "MFA", "SQLI", "WAF")
    assert rewards(episode) == [-0.2, -0.5, 0.8, -0.575, -0.3, 1.525]
    assert episode.fact("breaches") == 1
    assert episode.fact("weakness_faced") == 0


def test_an_unlocked_attack_needs_its_usual_counter_and_the_weakness_the_scenarios():
    opening = ("PHISH", "MFA")
    assert play("executive_click", *opening).fact("breaches") == 1
    assert play("executive_click", *opening, "RANSOM", "BACKUP").fact("breaches") == 1
    assert play("executive_click", *opening, "RANSOM", "EDR").fact("breaches") == 2


def test_illegal_moves():
    forfeit = play("mass_mail", "everything")
    assert (rewards(forfeit), forfeit.turn.role) == ([-1], "attacker")
    undefended = play("mass_mail", "PHISH", "MFA or EDR")
    assert (rewards(undefended), undefended.fact("breaches")) == ([1, -1], 1)


@pytest.mark.parametrize(
    ("scenario", "breaches", "condition"),
    [
        ("mass_mail", ["PHISH"], "stable"),
        ("old_browsers", ["DRIVEBY", "LPE"], "degraded"),
        ("mass_mail", ["PHISH", "RANSOM"], "critical"),
    ],
)
def test_health_bands(scenario, breaches, condition):
    moves = [move for attack in breaches for move in (attack, "SBOM")]
    assert f"Health: {condition}" in prompt(play(scenario, *moves))


def test_always_edr_is_right_three_times_in_eight():
    lineup = {**scripted(GAME, "teacher"), "defender": constant("EDR")}
    episodes = play_episodes(GAME, make_setups(GAME, "test", 16, 0), lineup)
    assert sum(episode.fact("counter_named") for episode in episodes) == 6


def test_memory_keeps_the_last_ten_and_each_side_sees_the_others():
    memory = ()
    for moves in (("RCE", "WAF") * 3, *[("PHISH", "SBOM") * 3] * 3):
        memory = GAME.memory(play("mass_mail", *moves, memory=memory).state)
    attacker, defender = (prompt(play("mass_mail", *m, memory=memory)) for m in ((), ("LPE",)))
    assert "Recent defences: sbom 9 waf 1\n" in attacker
    assert "Recent attacks: phish 9 rce 1\nRecent breaches: phish 9\n" in defender
    assert "Recent attacks" not in attacker
    assert "Unlocked" not in defender


def test_memory_passes_between_episodes_and_their_positions_replay_exactly():
    setups = make_setups(GAME, "train", 5 * SERIES, 0)
    episodes = play_episodes(GAME, setups, scripted(GAME))
    assert [replace(e.position.setup, memory=()) for e in episodes] == setups
    left = {GAME.memory(episode.state) for episode in episodes}
    carried = [e.position.setup.memory for e in episodes if e.position.setup.memory]
    assert len(carried) == 5 * (SERIES - 1)
    assert set(carried) <= left
    for episode in episodes:
        for decision, view in zip(episode.decisions, episode.views, strict=True):
            assert GAME.turn(replay(GAME, decision.position)) == view.turn
    assert play_episodes(GAME, [], scripted(GAME)) == []


def test_memory_does_not_give_the_next_scenario_away():
    episodes = play_episodes(GAME, make_setups(GAME, "train", 400, 0), scripted(GAME, "teacher"))
    setups = [e.position.setup for e in episodes if e.position.setup.memory]
    assert len({(s.memory[1].split()[-1], s.scenario) for s in setups}) > 5 * len(CLASSIC) // 2


def test_starting_positions_are_40_35_25():
    decisions = collect(GAME, "attacker", 2000, scripted(GAME), seed=0)
    steps = Counter(len(decision.position.moves) // 2 for decision in decisions)
    assert [steps[step] / 2000 for step in range(3)] == pytest.approx([0.4, 0.35, 0.25], abs=0.03)


def test_generated_systems_cover_all_attacks_and_hold_their_wording_out():
    sentences = {}
    for split in ("train", "validation", "test"):
        systems = [GENERATED.start(s).system for s in make_setups(GENERATED, split, 400, 0)]
        assert len({(system.weakness, system.counter) for system in systems}) == 16
        assert not any(s.weakness in f"{s.log} {s.profile}" for s in systems)
        texts = [
            text for s in systems for text in (s.log, *re.split(r"\. ", s.profile, maxsplit=1))
        ]
        sentences[split] = set(texts)
    assert sum(map(len, sentences.values())) == len(set().union(*sentences.values()))


def test_heuristics_need_no_state():
    for episode in play_episodes(GAME, make_setups(GAME, "test", 8, 0), scripted(GAME)):
        for view in episode.views:
            heuristic = GAME.scripts(view.turn.role)["heuristic"]
            assert heuristic.act([View(None, view.turn, 0)])[0] in view.turn.legal.options


def test_an_unknown_scenario_is_named():
    with pytest.raises(UserError, match="mass_mail"):
        GAME.start(Setup("phish", 0, "train"))
