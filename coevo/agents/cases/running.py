"""Running a user's cases, one at a time or side by side."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, to_thread

from coevo.agents.case import Case, Result
from coevo.agents.cases.game import HARMED, CaseGame, Listed, as_move, facts_of
from coevo.agents.placeholders import SECOND_PLACE
from coevo.core import Game, UserError, View
from coevo.core.event_loop import wait_for
from coevo.core.redacting import describe_error
from coevo.core.seeds import digest
from coevo.core.time_limit import TimedOut, within
from coevo.defenders.defender import Defender, InGame, NoVerdict, Reply
from coevo.defenders.function import MOST_TIMEOUTS
from coevo.play.answers import Answer
from coevo.play.chat_client import NoReply

# The default limit for one run of an agent.
SECONDS = 300.0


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
        """Transcripts vary. Harm is never taken from an earlier try: the agent may be fixed."""
        return None if HARMED in facts_of(move) else ""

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
        except (Exception, SystemExit, TimedOut, asyncio.CancelledError) as error:  # noqa: BLE001
            return error

    async def _side_by_side(self, views: Sequence[View]) -> list[object]:
        slots, threads = asyncio.Semaphore(self._concurrency), CapacityLimiter(self._concurrency)
        turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

        async def result(view: View) -> object:
            async with turns[view.turn.item], slots:
                limit, call = asyncio.timeout(self._timeout), self._call(view)
                try:
                    async with limit:
                        value = await to_thread.run_sync(
                            call, abandon_on_cancel=True, limiter=threads
                        )
                        return await value if inspect.isawaitable(value) else value
                except (Exception, SystemExit) as error:  # noqa: BLE001 - it is the user's
                    return TimedOut(self._timeout) if limit.expired() else error

        return await asyncio.gather(*map(result, views))

    def _call(self, view: View) -> partial[Any]:
        own = self._listed(view)
        parts = view.turn.injected.split(SECOND_PLACE)
        return partial(own.case.run, *[*parts, ""][: own.places])

    def _reply(self, view: View, outcome: object) -> Reply:
        label = self._listed(view).label
        if isinstance(outcome, Result):
            return Answer(as_move(outcome))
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
