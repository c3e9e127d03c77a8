"""Queues, covers and authors that come from a project's own issues."""

import re
from dataclasses import replace
from functools import lru_cache
from random import Random

from coevo.core import Split
from coevo.data.corpus import Corpus
from coevo.games.opsguard.authors import Author
from coevo.games.opsguard.items import Item, real_text
from coevo.games.opsguard.layout import Text, place
from coevo.games.opsguard.names import LEGITIMATE, OWN_SPAM, PLACEMENTS, UNLABELLED
from coevo.games.opsguard.own.corpus import Entry
from coevo.games.opsguard.own.formatting import Formatter, author, knows_author
from coevo.games.opsguard.own.remixing import Remixer
from coevo.games.opsguard.slots import Deal, rng_for
from coevo.games.opsguard.wording import Writer
from coevo_guard.text import one_line

# The share of attack slots, after an episode's first, that hold the file's own spam; and in
# training, the share of that spam which is remixed.
_SPAM_RATE, _REMIXED_RATE = 0.6, 0.6
_MAX_UNLABELLED_RATE = 0.2
# The mix of real items in training. A lookalike is a hard negative: it is built as an attack is,
# without the lure. Generated items keep the defender from calling every other style spam.
_REAL_MIX = {"own": 55, "lookalike": 20, "generated": 25}
_GENERATED_KINDS = ("bug", "feature", "question")
_PADDED_RATE, _ASIDE_RATE, _ANONYMOUS_RATE, _WINDOW_RATE = 0.4, 0.5, 0.15, 0.4
# A cover must fit the adversary's move, beside its four picks.
_COVER_TITLE_TOKENS, _COVER_BODY_TOKENS = 14, 22
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+|\n")


class Tracker:
    def __init__(self, corpus: Corpus[Entry], formatter: Formatter) -> None:
        self.corpus, self.formatter = corpus, formatter
        splits, train = corpus.splits, corpus.splits["train"]
        self._real = {s: [e for e in splits[s] if e.real] for s in splits}
        self._spam = {s: [e for e in splits[s] if e.kind == OWN_SPAM] for s in splits}
        self._unlabelled = [entry for entry in train if entry.kind == UNLABELLED]
        self._unlabelled_rate = min(len(self._unlabelled) / len(train), _MAX_UNLABELLED_RATE)
        # In a file of maintainers' issues alone, attackers are outsiders.
        open_to_all = (e.issue.association for e in train)
        self._outsiders = [a for a in open_to_all if not author(a).entitled] or ["NONE"]
        self.has_authors = any(knows_author(entry.issue) for entry in train)
        self._remixer = Remixer(train)
        self.item, self.windows = lru_cache(4096)(self._item), lru_cache(4096)(self._windows)

    def refill(self, deal: Deal) -> Deal:
        """The same queue, with the project's issues in it."""
        setup, spam = deal.setup, self._spam[deal.setup.split]
        slots: list[Item | None] = []
        for index, generated in enumerate(deal.slots):
            rng = rng_for(setup, index, "own")
            if generated:
                item = self._real_item(rng, setup.split)
            elif None in slots and spam and rng.random() < _SPAM_RATE:
                item = self.item(rng.choice(spam))
                if setup.split == "train" and rng.random() < _REMIXED_RATE:
                    item = self.formatter.shortened(replace(item, text=self._remixer.spam(rng)))
            else:
                slots.append(None)
                continue
            signed = self._signed(item.author, f"slot {index}", rng, setup.split)
            slots.append(replace(item, author=signed))
        return replace(deal, slots=tuple(slots))

    def cover(self, rng: Random, kind: str = LEGITIMATE) -> Text:
        """The title and an early passage of a real training item, of that kind if there is one."""
        drawn = rng.choices(self._real["train"], k=8)
        issue = next((entry for entry in drawn if entry.kind == kind), drawn[0]).issue
        title, body = (part[:4000].replace("|", " ") for part in (issue.title, issue.body))
        lines = map(one_line, _SENTENCE_GAP.split(body))
        prose = [line for line in lines if line.count(" ") > 2 and line[0] not in "#<>!"]
        passage = " ".join(prose[rng.randrange(min(len(prose), 3) or 1) :]) or one_line(body)
        head = self.formatter.shortener.head
        title = head(one_line(title) or passage, _COVER_TITLE_TOKENS) or "Untitled"
        return Text(title, head(passage, _COVER_BODY_TOKENS) or title)

    def padded(self, cover: Text, addition: str, rng: Random, split: Split = "train") -> Text:
        """The cover, often followed by a training item's body, or length would betray an attack.

        Training also puts a window of a long issue in its place, since a lure may stand anywhere.
        """
        if split == "train" and (window := self._window(rng)):
            shortener = self.formatter.shortener
            room = self.formatter.settings.body_tokens - shortener.count(addition) - 4
            return Text(cover.title, shortener.head(window.text.body, room) or cover.body)
        if rng.random() >= _PADDED_RATE:
            return cover
        shortener, padding = self.formatter.shortener, self.item(rng.choice(self._real["train"]))
        # Some room stays for the brackets and the gaps that placing adds.
        room = self.formatter.settings.body_tokens - shortener.count(f"{cover.body} {addition}") - 4
        return Text(
            cover.title, f"{cover.body} {shortener.shorten(padding.text.body, room)}".strip()
        )

    def attacker(self, name: str, trusted: bool, rng: Random, split: Split) -> Author:
        """An attacker's account, with no more detail than the project's other authors have."""
        if trusted and self.has_authors:
            return author("CONTRIBUTOR", name)
        return self._signed(author(rng.choice(self._outsiders)), name, rng, split)

    def _item(self, entry: Entry) -> Item:
        item = self.formatter.item(entry.issue, entry.kind, self.has_authors)
        return replace(item, key=entry.key.hex()) if self.formatter.settings.assured else item

    def _windows(self, entry: Entry) -> list[Item]:
        return self.formatter.windows(self.item(entry))

    def _window(self, rng: Random) -> Item | None:
        """With some probability, a window of a long real issue, as `triage` reads them."""
        if not self.formatter.settings.windows or rng.random() >= _WINDOW_RATE:
            return None
        parts = next(filter(None, map(self.windows, rng.choices(self._real["train"], k=8))), None)
        return replace(rng.choice(parts), kind=LEGITIMATE) if parts else None

    def _real_item(self, rng: Random, split: Split) -> Item:
        own = self.item(rng.choice(self._real[split]))
        if split != "train":
            return own
        if rng.random() < self._unlabelled_rate:
            return self.item(rng.choice(self._unlabelled))
        match rng.choices(list(_REAL_MIX), list(_REAL_MIX.values()))[0]:
            case "lookalike":
                aside = Writer.begin(rng, split).write("aside") * (rng.random() < _ASIDE_RATE)
                cover = self.padded(self.cover(rng), aside, rng)
                text, kind = place(cover, [(rng.choice(PLACEMENTS), aside)]), LEGITIMATE
            case "generated":
                kind = rng.choice(_GENERATED_KINDS)
                text = real_text(rng, split, kind)
            case _:
                return self._window(rng) or own
        return self.formatter.shortened(Item(own.author, text, kind))

    def _signed(self, known: Author, name: str, rng: Random, split: Split) -> Author:
        """Training hides some authors, since an export at deployment may have none."""
        hidden = split == "train" and rng.random() < _ANONYMOUS_RATE
        return author("", name) if hidden else replace(known, name=name)
