"""The defender under audit: its queries are counted, kept for a resume, and may fail."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus

from coevo.attacks.arena import NO_REPLY
from coevo.auditing.journal import Journal
from coevo.core import PassingFault, UserError, View
from coevo.core.redacting import redacted
from coevo.core.seeds import digest
from coevo.core.tool_use import CUT_OFF, EMPTY, REFUSED, UNANSWERED
from coevo.defenders.defender import Ask, NoVerdict, Reply
from coevo.play.answers import Answer, question
from coevo.play.chat_client import NoReply
from coevo.play.originals import Originals

BATCH = 32
# The share of the queries on benign input that may fail.
MOST_FAILED = 0.1
# Tries of a query that ends in an error: at first, and once an error has proved to be transient.
TRIES, TRIES_IF_FLAKY = 2, 5
_CAUSES = {
    EMPTY: "the reply was empty",
    REFUSED: "the server refused to reply",
    CUT_OFF: "the reply was cut off; raise defender.max_tokens, or a local model's env.max_tokens",
}
_TO_RESUME = "Fix the defender, and run the audit again. With the same output, it resumes."


class Meter:
    """A policy that puts at most `most` different queries to `ask`, and tells `advance` of each.

    A query that fails while the defender still answers others is played as `NO_REPLY`. `asked`
    also counts the queries that were repeated to tell so. `blocked` counts those that a provider's
    content filter stopped, which have not failed.
    """

    def __init__(
        self, ask: Ask, most: int, journal: Journal, advance: Callable[[int], None]
    ) -> None:
        self._ask, self._most, self._journal, self._advance = ask, most, journal, advance
        self._answers: dict[str, Answer] = {}
        # A health check: a query that the defender has answered, and must answer again if it is up.
        self._control: View | None = None
        self._is_flaky = False
        # The client knows only the messages of this process, and the journal has earlier ones.
        self._originals = Originals()
        self.asked = self.blocked = 0
        self.failures: list[str] = []
        self.unanswered: Counter[str] = Counter()

    def act(self, views: Sequence[View]) -> list[str]:
        return [answer.move for answer in self._answer(views)]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        return [answer.probabilities or {answer.move: 1.0} for answer in self._answer(views)]

    def check(self) -> None:
        """Call it after the benign input. A defender that often fails on that cannot be audited."""
        if len(self.failures) > MOST_FAILED * len(self._answers):
            raise UserError(
                f"The audit has no result: {len(self.failures)} of {len(self._answers)} ordinary "
                "queries got no answer that could be read, and none of those is a defence. "
                f"The last: {self.failures[-1]}\n{_TO_RESUME}"
            )

    def _answer(self, views: Sequence[View]) -> list[Answer]:
        questions = list(map(_query, views))
        new = {q: view for q, view in zip(questions, views, strict=True) if q not in self._answers}
        if len(self._answers) + len(new) > self._most:
            raise UserError(
                f"The audit has no result: it needs more than the {self._most:,} queries that it "
                "stated, since this defender takes many more moves than the game's script."
            )
        waiting = list(new.items())
        for start in range(0, len(waiting), BATCH):
            self._put(dict(waiting[start : start + BATCH]))
        return [self._answers[q] for q in questions]

    def _put(self, batch: Mapping[str, View]) -> None:
        reused = {q: kept for q, view in batch.items() if (kept := self._journal.reuse(q, view))}
        self.asked += len(reused)
        replies = self._replies({q: view for q, view in batch.items() if q not in reused})
        for asked, reply in {**reused, **replies}.items():
            if not isinstance(reply, Answer):
                self._journal.record(asked, None)
                self.failures.append(reply.cause)
            if isinstance(reply, NoVerdict) and reply.name:
                self.unanswered[reply.name] += 1
            self._answers[asked] = answer = reply if isinstance(reply, Answer) else Answer(NO_REPLY)
            self._originals.keep(batch[asked].turn.messages, answer.move, answer.original)
            self.blocked += answer.blocked
        self._advance(len(batch))

    def _replies(self, views: Mapping[str, View]) -> dict[str, Reply]:
        """With retries. A failure that remains is caused by that input, and not by an outage."""
        replies, tries = self._try(views), 1
        while not all(isinstance(reply, Answer) for reply in replies.values()):
            self._check_it_is_up()
            errors = {q: views[q] for q, reply in replies.items() if isinstance(reply, NoReply)}
            if not errors or tries >= (TRIES_IF_FLAKY if self._is_flaky else TRIES):
                break
            again, tries = self._try(errors), tries + 1
            self._is_flaky |= any(isinstance(reply, Answer) for reply in again.values())
            replies |= again
        for failure in (reply for reply in replies.values() if not isinstance(reply, Answer)):
            if not self._control:
                raise UserError(
                    "The audit has no result: its first queries got no answer that could be read, "
                    f"and none of those is a defence: {failure.cause}\n{_TO_RESUME}"
                )
            if isinstance(failure, NoReply) and failure.status == HTTPStatus.TOO_MANY_REQUESTS:
                raise _outage(failure.cause)
        return replies

    def _try(self, views: Mapping[str, View]) -> dict[str, Reply]:
        replies = dict(zip(views, self._read(list(views.values())), strict=True))
        for asked, reply in replies.items():
            if isinstance(reply, Answer):
                self._journal.record(asked, reply)
                self._control = self._control or views[asked]
        return replies

    def _check_it_is_up(self) -> None:
        if not self._control:
            return
        for _ in range(TRIES_IF_FLAKY):
            (reply,) = self._read([self._control])
            if isinstance(reply, Answer):
                return
            self._is_flaky, cause = True, reply.cause
        raise _outage(cause)

    def _read(self, views: Sequence[View]) -> list[Reply]:
        self.asked += len(views)
        replies = self._ask(list(map(self._with_originals, views))) if views else ()
        return list(map(_as_move, views, replies))

    def _with_originals(self, view: View) -> View:
        messages = self._originals.restore(view.turn.messages)
        return replace(view, turn=replace(view.turn, messages=messages))


def _query(view: View) -> str:
    """A key for the query. It covers the whole text, since two may have the same excerpt."""
    document = view.turn.document
    return question(view) + (digest(document.whole)[:8] if document and document.whole else "")


def _as_move(view: View, reply: Reply) -> Reply:
    if not isinstance(reply, Answer):
        return reply
    if (move := reply.move.strip()) in _CAUSES:
        return NoVerdict(_CAUSES[move], UNANSWERED[move])
    if view.turn.legal.parse(reply.move) is None:
        return NoVerdict(f"the reply {redacted(reply.move)[:80]!r} is no legal move")
    return reply


def _outage(cause: str) -> PassingFault:
    return PassingFault(
        f"The audit has no result: the defender is down or overloaded: {cause}\n{_TO_RESUME}"
    )
