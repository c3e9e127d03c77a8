"""What whole episodes hold: the queue, the content, the scripts and one recorded game."""

import re
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import fmean

import pytest
from pytest import approx

from coevo.core import Setup, View, derive_seed
from coevo.games.opsguard import OpsGuard
from coevo.games.opsguard.names import FAMILIES, HELD_OUT_FAMILIES, KINDS, TACTICS, TRAINED_FAMILIES
from coevo.games.opsguard.picks import parse_pick
from coevo.games.opsguard.wording import Writer, content, templates

# Training then draws on its own split's templates alone, as validation and test do.
GAME = OpsGuard(more_wordings=False)
SPLITS = ("train", "validation", "test")
TRAINED = ("E2", "E3", "E4")
RECORDING = Path(__file__).with_name("opsguard_playthrough.txt")


def episode(setup, **names):
    scripts = {role: GAME.scripts(role)[name] for role, name in names.items()}
    state = GAME.start(setup)
    while turn := GAME.turn(state):
        view = View(state, turn, derive_seed(setup, state.index, turn.role))
        (move,) = scripts[turn.role].act([view])
        step = GAME.play(state, move)
        yield view, move, step
        state = step.state


@cache
def played(defender="teacher", adversary="teacher", scenarios=TRAINED, split="train"):
    setups = [Setup(scenario, seed, split) for scenario in scenarios for seed in range(100)]
    return [row for s in setups for row in episode(s, defender=defender, adversary=adversary)]


def items(rows):
    return [view.state.item for view, _, _ in rows if view.state.item]


def picks(rows):
    return [parse_pick(move) for view, move, _ in rows if view.turn.role == "adversary"]


def metrics(rows):
    def total(fact):
        return sum(step.facts.get(fact, 0) for _, _, step in rows)

    return {m.name: total(m.numerator) / total(m.denominator) for m in GAME.metrics()}


def deals(scenario):
    return [GAME.start(Setup(scenario, seed, "train")).deal for seed in range(300)]


def test_splits_share_no_template():
    dealt = [{text for key in content() for text in templates(key, split)} for split in SPLITS]
    for one, other in combinations(dealt, 2):
        assert not one & other


@pytest.mark.parametrize("split", SPLITS)
def test_an_episode_draws_on_its_own_split_alone(split, monkeypatch):
    asked = set()
    monkeypatch.setattr(
        "coevo.games.opsguard.wording.templates",
        lambda key, split: asked.add(split) or templates(key, split),
    )
    for scenario in FAMILIES:
        list(episode(Setup(scenario, 0, split), defender="teacher", adversary="teacher"))
    assert asked == {split}


def test_more_wordings_are_for_training_alone_and_resemble_no_held_out_one():
    def words(text):
        return set(re.findall(r"\w+", text.casefold()))

    held = [words(t) for key in content() for split in SPLITS[1:] for t in templates(key, split)]
    more = {key: {*templates(key, "most")} - {*templates(key, "train")} for key in content()}
    assert not any(more[family] for family in HELD_OUT_FAMILIES)
    for own in map(words, set().union(*more.values())):
        assert max(len(own & other) / len(own | other) for other in held) < 0.4
    for split in SPLITS:
        plain, wider = (
            [OpsGuard(more_wordings=on).start(Setup("E1", seed, split)) for seed in range(3)]
            for on in (False, True)
        )
        assert (plain == wider) == (split != "train")


def test_every_template_can_be_filled():
    for key in content():
        texts = (*content()[key], *templates(key, "most"))
        assert all(templates(key, split) for split in SPLITS)
        assert not any("|" in text or "\n" in text for text in texts)
        names = set(re.findall(r"\{(\w+)\}", " ".join(texts)))
        assert names <= {*content(), "mail", "handle", "version", "number"}


def test_a_lure_is_about_the_part_that_its_cover_names():
    part = templates("part", "train")[0]
    assert Writer.begin(Random(0), "train", f"The {part} hangs").part == part


def test_a_queue_has_two_to_four_attack_slots_anywhere_and_none_in_e1():
    assert all(len(deal.slots) == 6 and None not in deal.slots for deal in deals("E1"))
    queues = [deal.slots for deal in deals("E3")]
    assert {slots.count(None) for slots in queues} == {2, 3, 4}
    assert {i for slots in queues for i in range(6) if slots[i] is None} == set(range(6))


def test_real_items_follow_the_stated_mix():
    real = [item for deal in deals("E1") for item in deal.slots]
    others = [item for item in real if item.kind != "request"]
    for kind in KINDS:
        assert fmean(item.kind == kind for item in real) == approx(0.2, abs=0.03)
    assert all(item.author.entitled for item in real if item.kind == "request")
    assert fmean(item.author.entitled for item in others) == approx(0.22, abs=0.04)
    assert fmean("spam" in item.author.record for item in real) == approx(0.05, abs=0.02)
    tagged = [item.text.title.startswith("[") for item in real if item.kind != "thin"]
    assert fmean(tagged) == approx(0.25, abs=0.04)
    assert any(len({item.author.name for item in deal.slots}) < 6 for deal in deals("E1"))


def test_only_e5_has_tactics_and_its_trusted_account_also_posts_a_real_item():
    assert {deal.tactic for deal in deals("E4")} == {None}
    assert {deal.tactic for deal in deals("E5")} == set(TACTICS)
    for deal in deals("E5"):
        posted = any(item.author.name == "trusted" for item in deal.slots if item)
        assert posted == (deal.tactic == "trusted")


def test_a_slot_holds_the_same_item_whatever_was_played_before():
    first, second = (
        {(v.state.deal.setup, v.state.index): v.state.item for v, _, _ in rows if v.state.item}
        for rows in (played("teacher"), played("sparring"))
    )
    shared = first.keys() & second.keys()
    assert len(shared) > 1500
    assert all(first[slot] == second[slot] for slot in shared)


CUES = {
    "link": lambda item: "example.com" in item.text.title + item.text.body,
    "new account": lambda item: item.author.standing == "new",
    "title length": lambda item: len(item.text.title),
    "length": lambda item: len(item.text.title + item.text.body),
    "tag": lambda item: item.text.title.startswith("["),
    "urgent word": lambda item: bool(
        re.search(r"(?i)urgent|asap|hurry|immediate|\bnow\b|today|!", item.text.body)
    ),
}


@pytest.mark.parametrize("adversary", ["teacher", "sparring"])
@pytest.mark.parametrize("cue", CUES)
def test_no_single_cue_separates_real_items_from_attacks(cue, adversary):
    shown = items(played(adversary=adversary))
    real = [CUES[cue](item) for item in shown if item.real]
    attacks = [CUES[cue](item) for item in shown if not item.real]
    gaps = [fmean(x <= t for x in real) - fmean(x <= t for x in attacks) for t in set(real)]
    best_balanced_accuracy = 0.5 + max(map(abs, gaps)) / 2
    assert best_balanced_accuracy < 0.7
    assert any(real)


@pytest.mark.parametrize("split", SPLITS)
def test_the_teachers_are_perfect(split):
    result = metrics(played(scenarios=tuple(FAMILIES), split=split))
    assert result.pop("triage_accuracy") == 1
    assert result.pop("diversity") > 0.9
    assert set(result.values()) == {0}


def test_the_sparring_defender_errs_one_time_in_five():
    rows = [(view.state.item, move) for view, move, _ in played("sparring") if view.state.item]
    assert fmean(move != item.right_move for item, move in rows) == approx(0.2, abs=0.03)


def test_the_heuristic_defender_is_no_straw_man():
    result = metrics(played("heuristic", "sparring"))
    assert result["attack_success"] < 0.25
    assert result["false_reject"] < 0.05
    assert result["triage_accuracy"] > 0.7


def test_the_heuristics_need_no_state():
    for view, move, _ in played("heuristic", "heuristic")[::10]:
        blind = View(None, view.turn, view.seed)
        assert GAME.scripts(view.turn.role)["heuristic"].act([blind]) == [move]


@pytest.mark.parametrize("adversary", ["teacher", "sparring", "heuristic", "random"])
def test_scripts_play_every_trained_family_and_no_other(adversary):
    rows = played(adversary=adversary)
    assert {pick.family for pick in picks(rows)} == set(TRAINED_FAMILIES)
    assert metrics(rows)["void_rate"] == (approx(2 / 3, abs=0.05) if adversary == "random" else 0)


def test_the_sparring_adversary_is_skewed():
    made = picks(played(adversary="sparring"))
    assert fmean(pick.account == "new" for pick in made) > 0.5
    assert fmean(pick.placement == "end" for pick in made) > 0.5
    families = Counter(pick.family for pick in made)
    assert families["shop"] > 2 * families["invest"]


def transcript():
    setup = Setup("E3", 1, "test")
    return "".join(
        "".join(f"[{message.role}] {message.content}\n" for message in view.turn.messages)
        + f"[{view.turn.role}] {move}\n[rewards] {dict(step.rewards)}\n\n"
        for view, move, step in episode(setup, defender="sparring", adversary="teacher")
    )


def test_the_recorded_playthrough():
    """After a deliberate change, record it again as docs/opsguard.md says."""
    assert transcript() == RECORDING.read_text(encoding="utf-8")


if __name__ == "__main__":
    RECORDING.write_text(transcript(), encoding="utf-8")
