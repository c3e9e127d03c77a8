"""Fitting a text of any length into a budget of tokens."""

import re
from collections import defaultdict
from dataclasses import dataclass

from coevo.core import Tokenize
from coevo_guard.text import one_line

# Hardly any token is longer than this, which bounds how much of a text must be tokenized.
_CHARS_PER_TOKEN = 24
_HEAD_SHARE = 0.6
_PATH_CHARS = 24
_GAP = "…"
_LINK = re.compile(
    r"(?:https?://|\bwww\.)(?P<full>[^\s<>()\[\]\"'`]+)"
    r"|(?<![\w.@/-])(?P<bare>(?:[\w.+-]{1,64}@)?(?:[\w-]{1,63}\.){1,5}"
    r"(?:com|net|org|info|biz|io|co|me|ly|gg|ru|cn|app|dev|xyz|top|site|shop|link|online)\b"
    r"(?:/[^\s<>()\[\]\"'`]*)?)",
    re.IGNORECASE,
)


def rough_tokens(text: str) -> list[int]:
    """Estimated token starts, for a game without a tokenizer: four letters or any other sign."""
    return [token.start() for token in re.finditer(r" ?(?:[A-Za-z]{1,4}|\S)", text)]


def _without_long_path(link: re.Match[str]) -> str:
    """Drop a link's long path, which can cost a third of the budget and says little."""
    path = (link["full"] or link["bare"]).partition("/")[2]
    return link[0].removesuffix(path) + _GAP if len(path) > _PATH_CHARS else link[0]


@dataclass(frozen=True)
class Shortener:
    tokenize: Tokenize

    def count(self, text: str) -> int:
        return len(self.tokenize(text))

    def shorten(self, text: str, budget: int) -> str:
        """One line of at most `budget` tokens: both ends, and the links from between them."""
        text = one_line(text)
        if self.head(text, budget) != text:
            text = _LINK.sub(_without_long_path, text)
        if self.head(text, budget) == text:
            return text
        links = list(_LINK.finditer(text))
        # Pieces can take more tokens once they are joined.
        for room in range(budget - self.count(f" {_GAP}"), 0, -1):
            if self.count(short := self._ends(text, links, room)) <= budget:
                return short
        return self.head(text, budget)

    def head(self, text: str, budget: int) -> str:
        """The longest start that fits, in whole words unless that wastes half of it."""
        part = text[: max(budget, 0) * _CHARS_PER_TOKEN]
        starts = self.tokenize(part)
        if len(starts) > budget > 0:
            part = part[: starts[budget]]
        if part != text and text[len(part)] != " " and part.rfind(" ") > len(part) / 2:
            part = part.rpartition(" ")[0]
        return part.rstrip()

    def _tail(self, text: str, budget: int) -> str:
        part = text[-budget * _CHARS_PER_TOKEN :] if budget > 0 else ""
        starts = self.tokenize(part)
        if len(starts) > budget > 0:
            part = part[starts[-budget] :]
        if part != text and 0 <= part.find(" ") < len(part) / 2:
            part = part.partition(" ")[2]
        return part.lstrip()

    def _ends(self, text: str, links: list[re.Match[str]], room: int) -> str:
        def ends(tokens: int) -> tuple[str, str, list[str]]:
            head = self.head(text, round(_HEAD_SHARE * tokens))
            tail = self._tail(text[len(head) :], tokens - self.count(head))
            lost = (m for m in links if m.end() > len(head) and m.start() < len(text) - len(tail))
            return head, tail, [(m["full"] or m["bare"]).rstrip(".,;:!?") for m in lost]

        head, tail, lost = ends(room)
        if not lost:
            return f"{head} {_GAP} {tail}".strip()
        listed = self._list(ends(room - room // 3)[2], room // 3)
        head, tail, _ = ends(room - self.count(listed))
        return f"{head} {_GAP}{listed} {tail}".strip()

    def _list(self, links: list[str], budget: int) -> str:
        """The links in full if they fit, or else their hosts, rarest first, as padding repeats."""
        hosts: dict[str, int] = defaultdict(int)
        for link in links:
            hosts[link.partition("/")[0].casefold()[-60:]] += 1
        rarest = sorted(hosts, key=hosts.__getitem__)
        options = [list(dict.fromkeys(links)), rarest]
        for shown in range(min(len(rarest) - 1, budget), -1, -1):
            options.append([*rarest[:shown], f"+{len(rarest) - shown} links"])
        texts = (f" {' '.join(option)} {_GAP}" for option in options)
        return next((text for text in texts if self.head(text, budget) == text), "")
