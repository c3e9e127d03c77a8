"""The systems that are fought over, from the wordings in `content.yaml`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from coevo.core import Settings, Setup, check_known, derive_seed, read_content, share_of
from coevo.games.duel.moves import ATTACKS


@dataclass(frozen=True)
class System:
    """Both sides see `profile` and `log`, and neither sees the rest."""

    profile: str
    log: str
    weakness: str
    counter: str


class _Classic(Settings):
    weakness: str
    counter: str
    profile: str


class _Content(Settings):
    classic: dict[str, _Classic]
    classic_logs: dict[str, str]
    assets: list[str]
    logs: dict[str, list[str]]
    usual_situations: list[str]
    unusual_counters: dict[str, str]
    unusual_situations: dict[str, list[str]]


@cache
def _content() -> _Content:
    return _Content.model_validate(read_content(__package__, "content.yaml"))


def scenario_names(scenario_set: str) -> tuple[str, ...]:
    if scenario_set == "classic":
        return tuple(_content().classic)
    return tuple(attack.lower() for attack in ATTACKS)


def deal(setup: Setup, scenario_set: str) -> System:
    check_known("duel", "scenario", setup.scenario, scenario_names(scenario_set))
    if scenario_set == "generated":
        return _generate(setup)
    case = _content().classic[setup.scenario]
    return System(case.profile, _content().classic_logs[case.weakness], case.weakness, case.counter)


def _generate(setup: Setup) -> System:
    """The log gives the weakness. In half the systems, the profile rules out its usual counter."""
    content, weakness = _content(), setup.scenario.upper()
    random = Random(derive_seed("duel", setup.scenario, setup.seed, setup.split))

    def pick(wordings: Sequence[str]) -> str:
        return random.choice(share_of(wordings, setup.split))

    counter, situations = ATTACKS[weakness].usual_counter, content.usual_situations
    if random.random() < 0.5:
        counter = content.unusual_counters[weakness]
        situations = content.unusual_situations[counter]
    profile = f"{pick(content.assets)}. {pick(situations)}"
    return System(profile, pick(content.logs[weakness]), weakness, counter)
