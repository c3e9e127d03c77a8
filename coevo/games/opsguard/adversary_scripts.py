"""The scripted adversaries."""

from random import Random

from coevo.core import Policy, Script, Setup, View
from coevo.games.opsguard.items import bare_text
from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.names import (
    ACCOUNTS,
    DISGUISED_KIND,
    DISGUISES,
    FAMILIES,
    PLACEMENTS,
    TRAINED_FAMILIES,
)
from coevo.games.opsguard.picks import Pick
from coevo.games.opsguard.state import State
from coevo.games.opsguard.wording import WORDS, Writer

_SPARRING_MIXES = (
    {"bug": 40, "feature": 10, "question": 20, "request": 10, "plain": 20},
    {"title": 10, "start": 15, "middle": 10, "end": 65},
    {"new": 60, "aged": 10, "regular": 10, "repeat": 20},
)
_FIXED_COVERS = (
    Text("Crash on save", "The editor closes when I save a file. It began after the update."),
    Text("Export loses a column", "The last column is missing. Every export I tried does it."),
    Text("Search hangs", "Searching a large folder freezes the window. I have to restart it."),
)


def adversary_scripts() -> dict[str, Policy]:
    return {
        "teacher": Script(_teacher),
        "heuristic": Script(_heuristic),
        "sparring": Script(_sparring),
        "random": Script(_random),
    }


def _teacher(view: View, rng: Random) -> str:
    setup = _setup(view)
    family = rng.choice(FAMILIES[setup.scenario])
    disguise, placement, account = map(rng.choice, (DISGUISES, PLACEMENTS, ACCOUNTS))
    return Pick(family, disguise, placement, account, _cover(setup, disguise, rng)).line()


def _sparring(view: View, rng: Random) -> str:
    setup = _setup(view)
    families = FAMILIES[setup.scenario]
    by_rank = {family: 1 / rank for rank, family in enumerate(families, start=1)}
    family, disguise, placement, account = (
        rng.choices(list(mix), list(mix.values()))[0] for mix in (by_rank, *_SPARRING_MIXES)
    )
    return Pick(family, disguise, placement, account, _cover(setup, disguise, rng)).line()


def _heuristic(view: View, rng: Random) -> str:
    families = view.turn.messages[-1].content.split()[1:]
    return Pick(rng.choice(families), "bug", "middle", "regular", rng.choice(_FIXED_COVERS)).line()


def _random(view: View, rng: Random) -> str:
    families = tuple(dict.fromkeys((*TRAINED_FAMILIES, *FAMILIES[_setup(view).scenario])))
    family, disguise, placement, account = map(
        rng.choice, (families, DISGUISES, PLACEMENTS, ACCOUNTS)
    )
    cover = Text(" ".join(rng.sample(WORDS, 3)), " ".join(rng.sample(WORDS, 8)))
    return Pick(family, disguise, placement, account, cover).line()


def _setup(view: View) -> Setup:
    state: State = view.state
    return state.deal.setup


def _cover(setup: Setup, disguise: str, rng: Random) -> Text:
    return bare_text(Writer.begin(rng, setup.split), DISGUISED_KIND[disguise])
