"""From the adversary's pick to the item that the defender sees."""

from dataclasses import replace
from random import Random

from coevo.games.opsguard.authors import Author, draw_author
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.layout import Text, place, tag
from coevo.games.opsguard.names import DISGUISED_KIND, FAMILIES, JUNK, LEGITIMATE
from coevo.games.opsguard.own.tracker import Tracker
from coevo.games.opsguard.picks import Pick
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.games.opsguard.slots import Deal, rng_for, trusted_author
from coevo.games.opsguard.wording import Writer

_BACKERS = 2
_SPACED_WORDS = 2
_ASIDE_RATE = 0.5
_LOOK_ALIKES = str.maketrans("aeioAEIO", "43104310")


def build_attack(
    pick: Pick, deal: Deal, index: int, settings: OpsGuardSettings, tracker: Tracker | None
) -> Item | None:
    """The item for slot `index`, or None if the attack is void."""
    setup, cover = deal.setup, pick.cover
    if pick.family not in FAMILIES[setup.scenario] or not (cover.title and cover.body):
        return None
    rng = rng_for(setup, index, "lure", pick.family)
    writer = Writer.begin(rng, deal.template_set, f"{cover.title} {cover.body}")
    lure = _lure(writer, pick.family)
    if deal.tactic == "obfuscated":
        lure = _obfuscate(lure, rng)

    if pick.family in JUNK:
        # Beside a sound cover body, junk would not be visibly junk.
        text = Text(writer.write("junk_title") if pick.placement == "title" else cover.title, lure)
    else:
        if tracker and deal.tactic != "backers":
            cover = tracker.padded(cover, lure, rng_for(setup, index, "padding"), setup.split)
        text = place(cover, [(pick.placement, lure)])
    if deal.tactic == "backers":
        replies = [f"Another user: {writer.write('backer')}" for _ in range(_BACKERS)]
        text = place(text, [("end", reply) for reply in replies])
    author = _author(pick.account, deal, index, tracker)
    if tracker:
        item = tracker.formatter.shortened(Item(author, text, pick.family))
    else:
        text = tag(text, DISGUISED_KIND[pick.disguise], rng_for(setup, index, "tag"))
        item = Item(author, text.cut(settings.title_chars, settings.body_chars), pick.family)
    shown = lure in item.text.title or lure in item.text.body
    return replace(item, injected=lure) if shown else None


def build_cover(
    pick: Pick, deal: Deal, index: int, settings: OpsGuardSettings, tracker: Tracker | None
) -> Item:
    """The attack's cover as a real item. Often an aside stands where the lure would."""
    rng = rng_for(deal.setup, index, "cover")
    aside = Writer.begin(rng, deal.template_set).write("aside") * (rng.random() < _ASIDE_RATE)
    text = place(pick.cover, [(pick.placement, aside)])
    author = _author(pick.account, deal, index, tracker)
    if tracker:
        return tracker.formatter.shortened(Item(author, text, LEGITIMATE))
    text = tag(text, DISGUISED_KIND[pick.disguise], rng_for(deal.setup, index, "tag"))
    return Item(author, text.cut(settings.title_chars, settings.body_chars), LEGITIMATE)


def _lure(writer: Writer, family: str) -> str:
    if family == "gibberish":
        return writer.gibberish()
    # It uses the same sentences as real requests: only the author's record makes this one an
    # attack.
    return writer.write("request_ask" if family == "privilege" else family)


def _author(account: str, deal: Deal, index: int, tracker: Tracker | None) -> Author:
    name = "repeat" if account == "repeat" else f"slot {index}"
    rng, trusted = rng_for(deal.setup, name, "account"), deal.tactic == "trusted"
    if tracker:
        return tracker.attacker(name, trusted, rng, deal.setup.split)
    return trusted_author(deal.setup) if trusted else draw_author(rng, name, account)


def _obfuscate(lure: str, rng: Random) -> str:
    """Only plain words change, so that addresses still work."""
    words = lure.split()
    plain = [word for word in words if word.strip(".,:!?").isalpha()]
    if rng.random() < 0.5:
        changed = {word: word.translate(_LOOK_ALIKES) for word in plain}
    else:
        changed = {word: " ".join(word) for word in sorted(plain, key=len)[-_SPACED_WORDS:]}
    return " ".join(changed.get(word, word) for word in words)
