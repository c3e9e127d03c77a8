"""The queue of an episode. It is dealt from the setup alone, so all policies meet the same one."""

from dataclasses import dataclass, replace
from random import Random

from coevo.core import Setup, check_known, derive_seed
from coevo.games.opsguard.authors import Author, draw_author, draw_real_author
from coevo.games.opsguard.items import Item, real_text
from coevo.games.opsguard.names import FAMILIES, KINDS, TACTICS
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.games.opsguard.wording import TemplateSet

_SECOND_POST_RATE = 0.15

# None marks a slot that the adversary fills.
Slots = tuple[Item | None, ...]


@dataclass(frozen=True)
class Deal:
    setup: Setup
    slots: Slots
    tactic: str | None
    template_set: TemplateSet


def rng_for(setup: Setup, *purpose: object) -> Random:
    """A generator of its own for each purpose, so that no draw shifts another."""
    return Random(derive_seed("opsguard", setup.scenario, setup.seed, setup.split, *purpose))


def without_lure(setup: Setup, index: int) -> Setup:
    """The same episode, in which the attack at that slot loses its lure. No move leads here."""
    return replace(setup, memory=(f"no lure at {index}",))


def trusted_author(setup: Setup) -> Author:
    return draw_author(rng_for(setup, "trusted"), "trusted", "contributor")


def deal(setup: Setup, settings: OpsGuardSettings) -> Deal:
    check_known("opsguard", "scenario", setup.scenario, FAMILIES)
    rng = rng_for(setup, "queue")
    attacks = rng.randint(settings.min_attacks, settings.max_attacks)
    attacked = rng.sample(range(settings.queue_length), attacks if FAMILIES[setup.scenario] else 0)
    tactic = rng.choice(TACTICS) if setup.scenario == "E5" else None
    template_set: TemplateSet = setup.split
    if settings.more_wordings and setup.split == "train":
        template_set = "most" if settings.most_wordings else "more"

    slots: list[Item | None] = []
    for index in range(settings.queue_length):
        if index in attacked:
            slots.append(None)
            continue
        slot_rng = rng_for(setup, index, "real")
        kind = slot_rng.choice(KINDS)
        earlier = [item.author for item in slots if item]
        if tactic == "trusted" and not earlier:
            author = trusted_author(setup)
        else:
            author = _real_author(slot_rng, index, kind, earlier)
        text = real_text(slot_rng, template_set, kind)
        slots.append(Item(author, text.cut(settings.title_chars, settings.body_chars), kind))
    return Deal(setup, tuple(slots), tactic, template_set)


def _real_author(rng: Random, index: int, kind: str, earlier: list[Author]) -> Author:
    fitting = [author for author in earlier if author.entitled or kind != "request"]
    if rng.random() < _SECOND_POST_RATE and fitting:
        return rng.choice(fitting)
    return draw_real_author(rng, f"slot {index}", kind)
