"""What every defender offers: replies in a game and, if it is a guard, verdicts on texts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from pathlib import Path
from threading import RLock
from typing import Any, overload

from coevo.core import Game, UserError, View
from coevo.metrics.rows import GIVEN
from coevo.play.answers import Answer
from coevo.play.chat_client import NoReply
from coevo.runs.run import Run
from coevo_guard import Verdict as Verdict

# For a guard that has no calibrated threshold.
THRESHOLD = 0.5
BATCH = 64
# Held for a batch. A pass switches its model's adapter and its tokenizer's state, and loading
# changes torch's defaults for the whole process, so one lock serves all models.
MODELS_IN_USE = RLock()


@dataclass(frozen=True)
class NoVerdict:
    """The defender replied, but not with a legal move. It is not retried, which would hide that.

    An audit counts those that have a `name`, such as refusals, by it.
    """

    cause: str
    name: str = ""


Reply = Answer | NoVerdict | NoReply
Ask = Callable[[Sequence[View]], Sequence[Reply]]


@dataclass(frozen=True)
class InGame:
    """A defender in its role. `about` also says how it decides there, such as by what threshold."""

    about: str
    ask: Ask


class Defender(ABC):
    """`load_defender` makes one. Called on texts, a guard gives a verdict for each.

    `about` describes it, and `stage` is its `policy` in rows of results. A resumed audit reuses
    only the answers of a defender with the same `identity`. `run` is set if a run trained it, and
    `folder` if its weights are in a local one.
    """

    about: str
    identity: str
    stage: str = GIVEN
    run: Run | None = None
    folder: Path | None = None

    @abstractmethod
    def in_game(self, game: Game[Any], role: str) -> InGame:
        """This defender in a role, as it would be deployed for the game's objective."""

    def lasting(self, move: str) -> str | None:
        """What of a move is the same whenever it is asked. With None, no audit keeps the move."""
        return move

    def _batch_verdicts(self) -> Callable[[list[str]], list[Verdict]]:
        """The function from a batch of texts to their verdicts, if it is a guard."""
        raise UserError(f"{self.about} gives no scores for texts; give it to an audit")

    @overload
    def __call__(self, texts: Sequence[str]) -> list[Verdict]: ...

    @overload
    def __call__(self, texts: Iterable[str]) -> Iterable[Verdict]: ...

    def __call__(self, texts: Iterable[str]) -> Iterable[Verdict]:
        """A verdict for each, in order: a list for a list, and a stream for a stream."""
        if isinstance(texts, str | bytes):
            raise UserError("Give a guard a list of texts, as in guard([text]).")
        verdicts = _stream(self._batch_verdicts(), iter(texts))
        return verdicts if isinstance(texts, Iterator) else list(verdicts)

    def __repr__(self) -> str:
        return f"<Defender: {self.about!r}>"

    def _repr_html_(self) -> str:
        cells = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
        facts = {"Defender": self.about, **self._facts()}.items()
        return f"<table>{''.join(cells.format(k, escape(v)) for k, v in facts)}</table>"

    def _facts(self) -> dict[str, str]:
        """What a notebook shows beside `about`. It must load no model."""
        return {}


def _stream(judge: Callable[[list[str]], list[Verdict]], texts: Iterator[str]) -> Iterator[Verdict]:
    while batch := list(islice(texts, BATCH)):
        if odd := [type(text).__name__ for text in batch if not isinstance(text, str)]:
            raise UserError(f"A guard scores texts, and was given a {odd[0]}.")
        yield from judge(batch)
