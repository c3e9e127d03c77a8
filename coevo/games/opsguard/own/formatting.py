"""An issue as the item that the defender sees, in training and at work alike."""

from dataclasses import dataclass, replace

from coevo.data.issues import Issue
from coevo.data.shortening import Shortener
from coevo.data.text import one_line
from coevo.data.windows import windows
from coevo.games.opsguard.authors import Author
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.settings import OpsGuardSettings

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
        """Without `authors`, every author is unknown."""
        known = author(issue.association if authors else "")
        return Item(known, self.text(Text(issue.title, issue.body)), kind)

    def windows(self, issue: Issue, item: Item) -> list[Item]:
        """All of the issue's text under the item's title, if the item shows only a part of it."""
        title, body = one_line(issue.title), one_line(issue.body)
        if not self.settings.windows or item.text == Text(title, body):
            return []
        text = body if item.text.title == title else f"{title} {body}"
        parts = windows(text, round(_PIECES_PER_TOKEN * self.settings.body_tokens))
        return [replace(item, text=Text(item.text.title, part)) for part in parts]
