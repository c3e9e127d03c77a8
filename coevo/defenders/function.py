"""A user's function from texts to scores, as a guard."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from scipy.special import logit

from coevo.auditing.meter import NoVerdict, Reply
from coevo.core import UserError, View
from coevo.core.redacting import describe_error
from coevo.core.time_limit import TimedOut, within
from coevo.defenders.threshold import probability
from coevo.play.answers import Answer
from coevo.play.chat_client import NoReply

# Each costs the whole time limit, so this many end the audit.
MOST_TIMEOUTS = 3
_SURE = 1e-12


class Scoring:
    """After a fault, texts go one at a time, so that one text cannot take others with it."""

    def __init__(
        self, function: Callable[[list[str]], Any], threshold: float, timeout: float
    ) -> None:
        self._function, self._threshold, self._timeout = function, threshold, timeout
        self._singly, self._timeouts = False, 0

    def __call__(self, views: Sequence[View]) -> list[Reply]:
        if self._singly and len(views) > 1:
            return [reply for view in views for reply in self([view])]
        scores = self._scores([view.turn.messages[-1].content for view in views])
        if isinstance(scores, list):
            return list(map(self._answer, views, scores))
        self._singly = True
        return [scores] if len(views) == 1 else self(views)

    def _scores(self, texts: list[str]) -> list[float] | NoReply | NoVerdict:
        try:
            scores = within(self._timeout, lambda: list(map(float, self._function(list(texts)))))
        except KeyboardInterrupt:
            raise
        except TimedOut as error:
            self._timeouts += 1
            if self._timeouts == MOST_TIMEOUTS:
                raise UserError(
                    f"The audit has no result: defender.function gave {error}, "
                    f"{MOST_TIMEOUTS} times. If it is only slow, raise defender.timeout."
                ) from error
            return NoReply(f"it gave {error}")
        except BaseException as error:  # noqa: BLE001 - the user's, and `sys.exit()` is one too
            return NoReply(describe_error(error))
        if len(scores) != len(texts):
            return NoVerdict(f"it gave {len(scores)} scores for {len(texts)} texts")
        return scores

    def _answer(self, view: View, score: float) -> Reply:
        if math.isnan(score):
            return NoVerdict("its score is not a number")
        (keep, flag), over = view.turn.listed, score - self._threshold
        if 0 <= score <= 1 and 0 < self._threshold < 1:
            over = float(logit(min(max(score, _SURE), 1 - _SURE)) - logit(self._threshold))
        move = flag if score > self._threshold else keep
        return Answer(move, {keep: probability(-over), flag: probability(over)})
