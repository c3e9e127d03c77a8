"""The defender under audit: its queries are counted, kept for a resume, and may fail."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from coevo.attacks.arena import NO_REPLY
from coevo.core import UserError, View
from coevo.core.tool_use import CUT_OFF, EMPTY, REFUSED, UNANSWERED
from coevo.play.answers import Answer, question
from coevo.play.chat_client import NoReply

Ask = Callable[[Sequence[View]], Sequence[Answer | NoReply]]

JOURNAL = "answers.jsonl"
BATCH = 32
# The share of the queries that may fail. A few at the start are a large share of little.
MOST_FAILED, MIN_ASKED = 0.1, 400
_CAUSES = {
    EMPTY: "the reply was empty",
    REFUSED: "the server refused to reply",
    CUT_OFF: "the reply was cut off; raise defender.max_tokens, or a local model's env.max_tokens",
}


class Meter:
    """A policy that puts at most `most` different queries to `ask`, and tells `advance` of each.

    A query that fails, or whose reply is no legal move, is played as `NO_REPLY`.
    """

    def __init__(self, ask: Ask, most: int, journal: Path, advance: Callable[[int], None]) -> None:
        self._ask, self._most, self._journal, self._advance = ask, most, journal, advance
        self._answers: dict[str, Answer] = {}
        self._kept = _read(journal)
        self.resumed, self.asked = len(self._kept), 0
        self.failures: list[str] = []
        self.unanswered: Counter[str] = Counter()

    def act(self, views: Sequence[View]) -> list[str]:
        return [answer.move for answer in self._answer(views)]

    def odds(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        return [answer.odds or {answer.move: 1.0} for answer in self._answer(views)]

    def check(self, least: int = 0) -> None:
        """Raises if too many have failed, as a share of `least` or more."""
        if len(self.failures) > MOST_FAILED * max(self.asked, least):
            raise UserError(
                f"The audit failed: {len(self.failures)} of {self.asked} queries got no answer "
                f"that could be read, and none of those is a defence. The last: {self.failures[-1]}"
                "\nMend the defender, and give the same command to go on."
            )

    def _answer(self, views: Sequence[View]) -> list[Answer]:
        questions = list(map(question, views))
        new = {q: view for q, view in zip(questions, views, strict=True) if q not in self._answers}
        waiting = list(new.items())[: self._most - self.asked]
        for start in range(0, len(waiting), BATCH):
            self._put(dict(waiting[start : start + BATCH]))
        return [self._answers.get(q, Answer(NO_REPLY)) for q in questions]

    def _put(self, batch: Mapping[str, View]) -> None:
        new = {q: view for q, view in batch.items() if q not in self._kept}
        replies = self._ask(list(new.values())) if new else ()
        with self._journal.open("a", encoding="utf-8") as journal:
            for (asked, view), reply in zip(new.items(), replies, strict=True):
                if isinstance(reply, NoReply):
                    self.failures.append(reply.cause)
                elif (move := reply.move.strip()) in UNANSWERED:
                    self.unanswered[UNANSWERED[move]] += 1
                    self.failures.append(_CAUSES[move])
                elif view.turn.legal.parse(reply.move) is None:
                    self.failures.append(f"the reply {reply.move[:80]!r} is no legal move")
                else:
                    self._kept[asked] = reply
                    # The break comes first, as a kill may have left half a line.
                    journal.write("\n" + json.dumps([asked, reply.move, reply.odds]))
        self._answers |= {q: self._kept.get(q, Answer(NO_REPLY)) for q in batch}
        self.asked += len(batch)
        self._advance(len(batch))
        self.check(min(MIN_ASKED, self._most))


def _read(journal: Path) -> dict[str, Answer]:
    """A line that was cut short is asked again."""
    kept = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):
            asked, move, odds = json.loads(line)
            kept[asked] = Answer(move, odds)
    return kept
