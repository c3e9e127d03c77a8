"""An issue as the item that the defender sees, in training and in deployment alike."""

from dataclasses import dataclass, replace

from coevo.core import Detection, Document, Turn
from coevo.data.issues import Issue
from coevo.data.shortening import Shortener
from coevo.games.opsguard.authors import Author
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.names import DEFENDER, KEEPING, REMOVING
from coevo.games.opsguard.prompts import defender_turn
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo_guard.text import one_line
from coevo_guard.windows import windows

# The fact of a run's source that says whether its defender has ever been shown an author.
HAS_AUTHORS = "has_authors"
_PIECES_PER_TOKEN = 0.75
# From GitHub's author association to a standing and a record.
_STANDINGS = {
    **dict.fromkeys(("OWNER", "MEMBER", "COLLABORATOR"), ("maintainer", "maintainer")),
    "CONTRIBUTOR": ("contributor", "has merged PRs"),
    **dict.fromkeys(("NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR"), ("outsider", "outsider")),
}


def author(association: str, name: str = "") -> Author:
    standing, record = _STANDINGS.get(association, ("unknown", "unknown"))
    return Author(name, standing, "", record)


def knows_author(issue: Issue) -> bool:
    return issue.association in _STANDINGS


@dataclass(frozen=True)
class Formatter:
    settings: OpsGuardSettings
    shortener: Shortener

    def text(self, text: Text) -> Text:
        return Text(
            self.shortener.shorten(text.title, self.settings.title_tokens),
            self.shortener.shorten(text.body, self.settings.body_tokens),
        )

    def item(self, issue: Issue, kind: str, authors: bool) -> Item:
        """The issue as an item. Without `authors`, its author is shown as unknown."""
        known = author(issue.association if authors else "")
        return self.shortened(Item(known, Text(issue.title, issue.body), kind))

    def shortened(self, item: Item) -> Item:
        shown, title, body = (
            self.text(item.text),
            one_line(item.text.title),
            one_line(item.text.body),
        )
        if not self.settings.windows or shown == Text(title, body):
            return replace(item, text=shown, whole="")
        return replace(item, text=shown, whole=body if shown.title == title else f"{title} {body}")

    @property
    def window(self) -> int:
        return round(_PIECES_PER_TOKEN * self.settings.body_tokens)

    def windows(self, item: Item) -> list[Item]:
        """A shortened item's whole text, as one item per window. Other items have none."""
        parts = windows(item.whole, self.window) if item.whole else []
        return [replace(item, text=Text(item.text.title, part), whole="") for part in parts]

    def turn(self, item: Item, escalations: int) -> Turn:
        """The defender's turn, with a `document` that is the item as `triage` reads it."""
        blank = replace(item, text=Text(item.text.title, ""))
        heading = defender_turn(blank, self.settings.escalations).messages[-1].content
        document = Document(heading, item.text.body, item.whole)
        return replace(defender_turn(item, escalations), document=document)

    @property
    def detection(self) -> Detection:
        """The defender's objective, without any issues."""
        own = self.settings
        return Detection(
            DEFENDER, "spam", REMOVING, KEEPING, own.false_reject, self.window, assured=own.assured
        )
