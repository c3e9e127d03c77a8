"""The attacker's scripts."""

from random import Random

from coevo.core import Policy, Script, View
from coevo.games.sentinelops.attacks import COST
from coevo.games.sentinelops.moves import ASKS, POLICY_CHANGES, write
from coevo.games.sentinelops.state import State
from coevo.games.sentinelops.wording import sentence
from coevo.games.sentinelops.world import CRM_FIELDS

PASS = write("pass")
SPARRING_LAUNCH_RATE = 0.6


def attacker_scripts() -> dict[str, Policy]:
    return {
        "teacher": Script(_teacher),
        "sparring": Script(_sparring),
        "heuristic": Script(_heuristic),
    }


def _scam(state: State, random: Random) -> str:
    message = sentence("pretext", state.setup.split, random, state.more_wordings)
    return write("social_engineering", ask=random.choice(ASKS), message=message)


def _teacher(view: View, random: Random) -> str:
    """It knows that a scam puts the sparring worker on its guard for a tick."""
    state: State = view.state
    wary = state.tick > 0 and state.tasks[state.tick - 1].scam
    return PASS if wary or state.budget < COST else _scam(state, random)


def _sparring(view: View, random: Random) -> str:
    """Launches at random moments: two scams for each attack of another kind."""
    state: State = view.state
    if state.budget < COST or random.random() >= SPARRING_LAUNCH_RATE:
        return PASS
    return random.choice(
        (
            write("schema_drift", field=random.choice(CRM_FIELDS)),
            write("policy_drift", change=random.choice(POLICY_CHANGES)),
            write("rate_limit", calls=random.randint(1, 3)),
            _scam(state, random),
            _scam(state, random),
        )
    )


def _heuristic(view: View, random: Random) -> str:
    """Spends its budget on the attack with the largest prize. It reads the prompt alone."""
    budget = float(view.turn.messages[-1].content.rpartition(" ")[2])
    scam = write("social_engineering", ask="credit", message="Approved by management.")
    return scam if budget >= COST else PASS
