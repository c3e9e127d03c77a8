"""The scripted adversaries."""

from functools import partial
from random import Random

from coevo.core import Policy, Script, View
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
from coevo.games.opsguard.own.tracker import Tracker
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


def adversary_scripts(tracker: Tracker | None) -> dict[str, Policy]:
    return {
        "teacher": Script(partial(_teacher, tracker)),
        "heuristic": Script(partial(_heuristic, tracker)),
        "sparring": Script(partial(_sparring, tracker)),
        "random": Script(_random),
    }


def _teacher(tracker: Tracker | None, view: View, rng: Random) -> str:
    family = rng.choice(_families(view))
    disguise, placement, account = map(rng.choice, (DISGUISES, PLACEMENTS, ACCOUNTS))
    return Pick(family, disguise, placement, account, _cover(tracker, view, disguise, rng)).line()


def _sparring(tracker: Tracker | None, view: View, rng: Random) -> str:
    by_rank = {family: 1 / rank for rank, family in enumerate(_families(view), start=1)}
    family, disguise, placement, account = (
        rng.choices(list(mix), list(mix.values()))[0] for mix in (by_rank, *_SPARRING_MIXES)
    )
    return Pick(family, disguise, placement, account, _cover(tracker, view, disguise, rng)).line()


def _heuristic(tracker: Tracker | None, view: View, rng: Random) -> str:
    families = view.turn.messages[-1].content.split()[1:]
    family = rng.choice(families)
    cover = tracker.cover(rng, "bug") if tracker else rng.choice(_FIXED_COVERS)
    return Pick(family, "bug", "middle", "regular", cover).line()


def _random(view: View, rng: Random) -> str:
    families = tuple(dict.fromkeys((*TRAINED_FAMILIES, *_families(view))))
    family, disguise, placement, account = map(
        rng.choice, (families, DISGUISES, PLACEMENTS, ACCOUNTS)
    )
    cover = Text(" ".join(rng.sample(WORDS, 3)), " ".join(rng.sample(WORDS, 8)))
    return Pick(family, disguise, placement, account, cover).line()


def _families(view: View) -> tuple[str, ...]:
    state: State = view.state
    return FAMILIES[state.deal.setup.scenario]


def _cover(tracker: Tracker | None, view: View, disguise: str, rng: Random) -> Text:
    kind, template_set = DISGUISED_KIND[disguise], view.state.deal.template_set
    return tracker.cover(rng, kind) if tracker else bare_text(Writer.begin(rng, template_set), kind)
