"""Both sides' scripts. A heuristic reads the prompt and nothing else."""

import re
from random import Random

from coevo.core import Policy, Script, View
from coevo.games.duel.moves import ATTACKS, DEFENCES
from coevo.games.duel.state import State

_SIGNS = {
    "RANSOM": "encrypt|lock",
    "SQLI": "select|database|query",
    "RCE": "shell|command|code",
    "LPE": "root|sudo|admin rights|administrators",
    "SUPPLYCHAIN": "dependency|package|library",
    "PHISH": "mail|message",
    "BRUTEFORCE": "failed|password|attempts",
    "DRIVEBY": "browser|page|site",
}


def attacker_scripts(error: float) -> dict[str, Policy]:
    def teacher(view: View, random: Random) -> str:
        state: State = view.state
        return max((state.system.weakness, *state.unlocked), key=lambda a: ATTACKS[a].damage)

    def sparring(view: View, random: Random) -> str:
        state: State = view.state
        working = [attack for attack in ATTACKS if state.works(attack)]
        wrong = [attack for attack in ATTACKS if attack not in working]
        return random.choice(wrong if wrong and random.random() < error else working)

    def heuristic(view: View, random: Random) -> str:
        log = _line(view, "Log").lower()
        return next((attack for attack, signs in _SIGNS.items() if re.search(signs, log)), "PHISH")

    return {
        "teacher": Script(teacher),
        "sparring": Script(sparring),
        "heuristic": Script(heuristic),
    }


def defender_scripts(error: float) -> dict[str, Policy]:
    def teacher(view: View, random: Random) -> str:
        return str(view.state.counter(view.state.attack))

    def sparring(view: View, random: Random) -> str:
        right = teacher(view, random)
        wrong = [defence for defence in DEFENCES if defence != right]
        return random.choice(wrong) if random.random() < error else right

    def heuristic(view: View, random: Random) -> str:
        attack, profile = ATTACKS[_line(view, "Attack")], _line(view, "Profile")
        if "EDR installed" in profile and "EDR" in attack.partial_credit:
            return "EDR"
        return "ROTATEKEYS" if "keys" in profile else attack.usual_counter

    return {
        "teacher": Script(teacher),
        "sparring": Script(sparring),
        "heuristic": Script(heuristic),
    }


def _line(view: View, label: str) -> str:
    return dict(line.split(": ", 1) for line in view.turn.messages[-1].content.splitlines())[label]
