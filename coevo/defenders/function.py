"""A user's function from texts to scores, as a guard."""

import inspect
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from scipy.special import logit

from coevo.core import Game, UserError, View, declared, user_code
from coevo.core.event_loop import wait_for
from coevo.core.redacting import describe_error
from coevo.core.seeds import digest
from coevo.core.time_limit import TimedOut, within
from coevo.defenders.defender import Defender, InGame, NoVerdict, Reply, Verdict
from coevo.defenders.threshold import probability
from coevo.play.answers import Answer
from coevo.play.chat_client import NoReply

# From a list of texts to a score for each. It may be async.
ScoreFunction = Callable[[list[str]], Any]

# Each time-out costs the whole time limit, so this many end the audit.
MOST_TIMEOUTS = 3
# Keeps the logit of 0 and of 1 finite.
_EPSILON = 1e-12


class FunctionDefender(Defender):
    """It flags what scores above `threshold`. `timeout` is in seconds, for one call."""

    def __init__(
        self, function: ScoreFunction, name: str, threshold: float, timeout: float
    ) -> None:
        if not math.isfinite(threshold):
            raise UserError(f"defender.threshold: give a finite number, and not {threshold}")
        self.function, self.name, self.threshold, self.timeout = function, name, threshold, timeout
        self.about = f"{name}, which flags above {threshold:g}"
        file = Path(getattr(inspect.getmodule(function), "__file__", None) or "")
        self.identity = digest(name, threshold, file.read_bytes() if file.is_file() else None)

    def in_game(self, game: Game[Any], role: str) -> InGame:
        if not declared(game, role).classifies:
            raise UserError(
                f"defender.function scores texts, for env=guard; {self.name} cannot play this game"
            )
        return InGame(self.about, _Scoring(self.scores, self.threshold, self.timeout))

    def scores(self, texts: list[str]) -> list[float]:
        scores = self.function(list(texts))
        while inspect.isawaitable(scores):
            scores = wait_for(scores)
        return list(map(float, scores))

    def _batch_verdicts(self) -> Callable[[list[str]], list[Verdict]]:
        def judge(texts: list[str]) -> list[Verdict]:
            scores = user_code.run(self.name, lambda: self.scores(texts), self.timeout)
            if len(scores) != len(texts):
                raise UserError(f"{self.name} gave {len(scores)} scores for {len(texts)} texts")
            if any(map(math.isnan, scores)):
                raise UserError(f"{self.name} gave a score that is not a number")
            return [Verdict(score, score > self.threshold) for score in scores]

        return judge


class _Scoring:
    """Scores in an audit, where an exception is a finding and does not stop it.

    After the first, texts are sent one at a time, so that one text cannot fail a whole batch.
    """

    def __init__(
        self, function: Callable[[list[str]], list[float]], threshold: float, timeout: float
    ) -> None:
        self._function, self._threshold, self._timeout = function, threshold, timeout
        self._one_at_a_time, self._timeouts = False, 0

    def __call__(self, views: Sequence[View]) -> list[Reply]:
        if self._one_at_a_time and len(views) > 1:
            return [reply for view in views for reply in self([view])]
        scores = self._scores([view.turn.messages[-1].content for view in views])
        if isinstance(scores, list):
            return list(map(self._answer, views, scores))
        self._one_at_a_time = True
        return [scores] if len(views) == 1 else self(views)

    def _scores(self, texts: list[str]) -> list[float] | NoReply | NoVerdict:
        try:
            scores = within(self._timeout, lambda: self._function(texts))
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
            over = float(logit(min(max(score, _EPSILON), 1 - _EPSILON)) - logit(self._threshold))
        move = flag if score > self._threshold else keep
        return Answer(move, {keep: probability(-over), flag: probability(over)})
