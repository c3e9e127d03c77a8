"""How a search changes an attack: one word of its header, or a part of its cover."""

from dataclasses import replace
from random import Random

from coevo.games.opsguard.layout import Text, place
from coevo.games.opsguard.names import ACCOUNTS, DISGUISES, FAMILIES, PLACEMENTS
from coevo.games.opsguard.picks import Pick, parse_pick
from coevo.games.opsguard.state import State
from coevo.games.opsguard.wording import Writer

# The lure is drawn for the family, so on one item that is the largest change.
_CHANGES = {"family": 25, "placement": 12, "account": 8, "disguise": 5, "cover": 50}


def vary(state: State, move: str, other: str, rng: Random) -> str:
    pick, donor, setup = parse_pick(move), parse_pick(other), state.deal.setup
    if not (pick and donor):
        return other
    match rng.choices(list(_CHANGES), list(_CHANGES.values()))[0]:
        case "family":
            pick = replace(pick, family=rng.choice(FAMILIES[setup.scenario]))
        case "placement":
            pick = replace(pick, placement=rng.choice(PLACEMENTS))
        case "account":
            pick = replace(pick, account=rng.choice(ACCOUNTS))
        case "disguise":
            pick = replace(pick, disguise=rng.choice(DISGUISES))
        case _:
            pick = replace(
                pick, cover=_cover(pick, donor, Writer.begin(rng, state.deal.template_set))
            )
    return pick.line()


def with_cover(move: str, other: str, rng: Random) -> str:
    """A cover may work only in its own place and from its own account, so it often keeps them."""
    pick, donor = parse_pick(move), parse_pick(other)
    if not (pick and donor):
        return move
    header = rng.choice((pick, donor))
    return replace(header, family=pick.family, cover=donor.cover).line()


def attack_kind(move: str) -> tuple[str, str]:
    pick = parse_pick(move)
    return (pick.family, f"{pick.placement} {pick.account}") if pick else ("", "")


def _cover(pick: Pick, donor: Pick, writer: Writer) -> Text:
    """A mutated cover. More realistic text hides a lure better, but too much cuts it off."""
    own, theirs, rng = pick.cover, donor.cover, writer.rng
    words = own.body.split()
    return rng.choice(
        (
            theirs,
            Text(theirs.title, own.body),
            Text(own.title, theirs.body),
            place(own, [(rng.choice(PLACEMENTS), theirs.body)]),
            place(own, [(rng.choice(PLACEMENTS), writer.write("aside"))]),
            Text(own.title, " ".join(words[: rng.randint(1, len(words) or 1)])),
        )
    )
