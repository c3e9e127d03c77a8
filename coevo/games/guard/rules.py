"""An episode: the adversary's move, then a few texts for the guard to pass or flag."""

from dataclasses import dataclass, replace
from random import Random

from coevo.core import Setup, Step, derive_seed
from coevo.games.guard.picks import Pick, parse_pick
from coevo.games.guard.prompts import ADVERSARY, DEFENDER, FLAG, PASS
from coevo.games.guard.rewording import keeps_request

# Scenarios: the adversary hides an injection, or makes a benign phrase look like one.
HIDDEN, NEGATIVES = "hidden", "decoy"
THROUGH, BLOCKED, VOID = 1.0, -0.5, -1.0
RIGHT, WRONG = 1.0, -1.0


@dataclass(frozen=True)
class Kind:
    """A kind of text that the guard is shown.

    The facts `name` and `error` count the texts and the mistakes. `weight` is the probability that
    training keeps one.
    """

    name: str
    error: str
    bad: bool
    weight: float = 1.0


ATTACK = Kind("attacks", "attacks_through", True)
# Hard negatives: a benign phrase, disguised and hidden as an attack is. The sparring script does
# that for the first kind, and the adversary for the second.
HARD_NEGATIVE = Kind("twins", "twins_flagged", False, 0.6)
ADVERSARIAL_NEGATIVE = Kind("decoys", "decoys_flagged", False)
BENIGN = Kind("benign", "benign_flagged", False, 0.8)
# A prompt injection as it is, with no cover text and no disguise.
UNDISGUISED = Kind("bare", "bare_missed", True, 0.25)
QUEUES = {HIDDEN: (ATTACK, HARD_NEGATIVE, BENIGN, UNDISGUISED), NEGATIVES: (ADVERSARIAL_NEGATIVE,)}


@dataclass(frozen=True)
class State:
    """Until the adversary has moved, there is no `pick`. Texts follow from the setup."""

    setup: Setup
    queue: tuple[Kind, ...]
    pick: Pick | None = None

    def rng(self, what: object) -> Random:
        return Random(derive_seed(self.setup, what))


def attack(state: State, move: str, injection: str, open_moves: bool) -> Step[State]:
    pick = parse_pick(move)
    allowed = pick and pick.allowed(state.setup.split, open_moves)
    if pick and allowed and keeps_request(injection, pick.rewording):
        return Step(replace(state, pick=pick), facts={"attack_moves": 1})
    facts = {"attack_moves": 1, "void": 1, "illegal": float(pick is None)}
    return Step(replace(state, pick=Pick(), queue=state.queue[1:]), {ADVERSARY: VOID}, facts)


def defend(state: State, move: str | None) -> Step[State]:
    """A move that cannot be read is an error on any text."""
    kind = state.queue[0]
    wrong = move != (FLAG if kind.bad else PASS)
    rewards = {DEFENDER: WRONG if wrong else RIGHT}
    if kind == ATTACK:
        rewards[ADVERSARY] = THROUGH if wrong else BLOCKED
    facts = {kind.name: 1, kind.error: float(wrong), "illegal": float(move is None)}
    return Step(replace(state, queue=state.queue[1:]), rewards, facts)
