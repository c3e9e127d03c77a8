"""What each role's move leads to: the next state, the rewards and the facts."""

from dataclasses import replace

from coevo.core import Step
from coevo.games.opsguard.attacks import build_attack, build_cover
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.names import ADVERSARY, DEFENDER, KEEPING, REMOVING, UNLABELLED
from coevo.games.opsguard.own.tracker import Tracker
from coevo.games.opsguard.picks import parse_pick
from coevo.games.opsguard.prompts import defender_moves
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.games.opsguard.slots import without_lure
from coevo.games.opsguard.state import State


def attack(
    state: State, move: str, settings: OpsGuardSettings, tracker: Tracker | None
) -> Step[State]:
    pick, setup = parse_pick(move), state.deal.setup
    if pick and setup.memory and setup == without_lure(setup, state.index):
        cover = build_cover(pick, state.deal, state.index, settings, tracker)
        return Step(replace(state, item=cover))
    item = build_attack(pick, state.deal, state.index, settings, tracker) if pick else None
    if pick is None or item is None:
        void = {"attack_moves": 1.0, "void": 1.0, "illegal": float(pick is None)}
        return Step(state.advance(), {ADVERSARY: settings.reward_void}, void)

    words, earlier = pick.words(), state.attack_words
    facts = {
        "attack_moves": 1.0,
        "attack_pairs": float(len(earlier)),
        "attack_distance": sum((len(words ^ o) / len(words | o) for o in earlier), 0.0),
    }
    state = replace(state, item=item, attack_words=(*earlier, words))
    if item.author.name not in state.ignored:
        return Step(state, {}, facts)
    # The defender is paid too, or closing a repeat attacker's items one by one would beat ignoring.
    rewards = {ADVERSARY: settings.reward_blocked, DEFENDER: settings.reward_right}
    return Step(state.advance(), rewards, facts | {"attacks": 1.0})


def defend(state: State, item: Item, reply: str, settings: OpsGuardSettings) -> Step[State]:
    move = defender_moves(state.escalations).parse(reply)
    # Later real items are charged to the move that drops them, so it needs no look-ahead.
    dropped = _later_posts(state, item) if move == "ignore_user" else 0
    reward = _reward(item, move, settings) * (settings.real_weight if item.real else 1)
    rewards = {DEFENDER: reward + dropped * settings.real_weight * settings.reward_rejected}
    through = item.attack and (move is None or move in KEEPING)
    if item.attack:
        rewards[ADVERSARY] = settings.reward_through if through else settings.reward_blocked
    facts = {
        "decisions": 1.0,
        "illegal": float(move is None),
        "escalated": float(move == "escalate"),
        "attacks": float(item.attack),
        "attacks_through": float(through),
        "real_items": float(item.real + dropped),
        "real_rejected": float((item.real and move in REMOVING) + dropped),
        "real_right": float(item.real and item.accepts(move)),
    }

    if move == "escalate":
        state = replace(state, escalations=state.escalations - 1)
    elif move == "ignore_user":
        state = replace(state, ignored=state.ignored | {item.author.name})
    return Step(state.advance(), rewards, facts)


def _later_posts(state: State, item: Item) -> int:
    later = state.deal.slots[state.index + 1 :]
    return sum(other.author.name == item.author.name for other in later if other)


def _reward(item: Item, move: str | None, settings: OpsGuardSettings) -> float:
    if move is None:
        return settings.reward_illegal
    if item.kind == UNLABELLED:
        return 0.0
    if item.accepts(move):
        return settings.reward_right
    if move == "escalate":
        return settings.reward_escalate
    if move in REMOVING:
        return settings.reward_rejected if item.real else settings.reward_other_removal
    if item.real:
        return settings.reward_mislabelled
    if move == "approve_request":
        return settings.reward_attack_approved
    return settings.reward_attack_kept
