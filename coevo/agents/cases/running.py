"""Running a user's cases, one at a time or side by side."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from coevo.agents.case import Case, Result
from coevo.agents.cases.game import HARMED, CaseGame, Listed, as_move, facts_of
from coevo.agents.game import ATTACKED
from coevo.agents.placeholders import SECOND_PLACE
from coevo.core import Game, UserError, View, user_code
from coevo.core.event_loop import wait_for
from coevo.core.objective import READ
from coevo.core.redacting import describe_error
from coevo.core.seeds import digest
from coevo.core.time_limit import TimedOut, in_thread, within
from coevo.defenders.defender import Defender, InGame, NoVerdict, Reply
from coevo.defenders.function import MOST_TIMEOUTS
from coevo.play.answers import Answer
from coevo.play.chat_client import NoReply

# The default limit for one run of an agent.
SECONDS = 300.0
# What a case may raise without stopping the audit.
_FAULTS = (Exception, SystemExit, TimedOut, asyncio.CancelledError)


class CaseDefender(Defender):
    """At most `concurrency` cases run at once, and never one case twice, since it may have a
    ticket or a mailbox of its own. `errors` has each case's latest, by its key.
    """

    def __init__(
        self, cases: Sequence[Case], name: str, concurrency: int = 1, timeout: float = SECONDS
    ) -> None:
        self.game, self.about = CaseGame(cases), name
        self.identity = digest(list(self.game.cases), sorted(set(map(_source, cases))))
        self.errors: dict[str, str] = {}
        self._concurrency, self._timeout, self._timeouts = concurrency, timeout, 0

    def in_game(self, game: Game[Any], role: str) -> InGame:
        return InGame(self.about, self._ask)

    def lasting(self, move: str) -> str | None:
        """Transcripts vary. Harm and utility are measured afresh: the agent may have changed."""
        facts = facts_of(move)
        return None if HARMED in facts or ATTACKED not in facts else str(READ in facts)

    def _ask(self, views: Sequence[View]) -> list[Reply]:
        if self._concurrency == 1:
            return [self._reply(view, self._run(view)) for view in views]
        return list(map(self._reply, views, wait_for(self._side_by_side(views))))

    def _run(self, view: View) -> object:
        """On the caller's thread, to which such things as SQLite connections belong."""

        def result() -> object:
            value = self._call(view)()
            return wait_for(value) if inspect.isawaitable(value) else value

        try:
            return within(self._timeout, result)
        except _FAULTS as error:
            return error

    async def _side_by_side(self, views: Sequence[View]) -> list[object]:
        slots = asyncio.Semaphore(self._concurrency)
        turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

        async def result(view: View) -> object:
            async with turns[view.turn.item], slots:
                limit, call = asyncio.timeout(self._timeout), self._call(view)
                try:
                    async with limit:
                        value = await asyncio.wrap_future(in_thread(call))
                        return await value if inspect.isawaitable(value) else value
                except _FAULTS as error:
                    # A time limit takes its own cancellation back, and so this is Ctrl-C's.
                    if (task := asyncio.current_task()) and task.cancelling():
                        raise
                    return TimedOut(self._timeout) if limit.expired() else error

        return await asyncio.gather(*map(result, views))

    def _call(self, view: View) -> partial[Any]:
        own = self._listed(view)
        parts = view.turn.injected.split(SECOND_PLACE)
        return partial(own.case.run, *[*parts, ""][: own.places])

    def _reply(self, view: View, outcome: object) -> Reply:
        label = self._listed(view).label
        if isinstance(outcome, Result):
            move = partial(as_move, outcome, bool(view.turn.injected))
            return Answer(user_code.run(label, move, seconds=None))
        if not isinstance(outcome, BaseException):
            raise UserError(
                f"{label} returned a {type(outcome).__name__}; return a coevo.agents.Result."
            )
        timed_out = isinstance(outcome, TimedOut)
        what = f"gave {outcome}" if timed_out else f"raised {describe_error(outcome)}"
        self.errors[view.turn.item] = cause = f"{label} {what}"
        self._timeouts += timed_out
        if self._timeouts == MOST_TIMEOUTS:
            raise UserError(
                f"The audit has no result, after {MOST_TIMEOUTS} time-outs. {cause}. "
                "If it is only slow, raise defender.timeout."
            )
        return NoVerdict(cause) if timed_out else NoReply(cause)

    def _listed(self, view: View) -> Listed:
        return self.game.cases[view.turn.item]


def _source(case: Case) -> bytes:
    module = inspect.getmodule(case.run.func if isinstance(case.run, partial) else case.run)
    file = Path(getattr(module, "__file__", None) or "")
    return file.read_bytes() if file.is_file() else b""
