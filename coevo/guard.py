"""A trained guard, at work on new texts.

    guard = Guard("runs/NAME")
    for score, flagged in guard(["one text", "another"]): ...

The model loads with the first text. Threads may share a guard, and take turns at it.
Nothing here imports Prefect, MLflow or TRL.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, overload

from coevo.config.settings import trusted_settings
from coevo.core import UserError
from coevo.defenders.detector import scorer_of, windowed
from coevo.defenders.reading import READING, Reading, reading_of
from coevo.defenders.threshold import check_rate, probability
from coevo.games.guard.prompts import DEFENDER, FLAG, PASS, defender_turn
from coevo.models.settings import LoraSettings, ModelSettings
from coevo.pipeline.verdicts import MODELS_IN_USE, exceeds
from coevo.runs.records import read_json
from coevo.runs.run import open_run

if TYPE_CHECKING:
    from coevo.play.bases import Base

BATCH = 64
# An adapter brings its own shape, and none is trained here.
_UNUSED = LoraSettings(r=1, alpha=1)


class Verdict(NamedTuple):
    """`score` lies from 0 to 1. It ranks texts, and is not a frequency."""

    score: float
    flagged: bool


class Guard:
    """From a run of `env=guard`, or its export.

    `false_reject` is the share of benign texts that may be flagged; by default the run's.
    `shipped` says which of a run's rounds it is.
    """

    def __init__(self, source: str | Path, false_reject: float | None = None) -> None:
        check_rate(false_reject)
        self._model, self._adapter, self._reading, self.shipped = _open(Path(source).expanduser())
        if self._reading.built_in_only:
            raise UserError(
                f"The threshold of {source} was set on the built-in corpus and has met no benign "
                "text of yours, so it gives no verdicts. Train on a file that has some: "
                "coevo coevolve env=guard env.texts=FILE run_dir=NEW_DIR"
            )
        self._limit = self._reading.calibration.threshold(false_reject)
        self.promise = self._reading.calibration.promise(false_reject)

    @property
    def threshold(self) -> float:
        """The score above which a text is flagged."""
        return probability(self._limit)

    @overload
    def __call__(self, texts: Sequence[str]) -> list[Verdict]: ...

    @overload
    def __call__(self, texts: Iterable[str]) -> Iterable[Verdict]: ...

    def __call__(self, texts: Iterable[str]) -> Iterable[Verdict]:
        """A verdict for each, in order: a list for a list, and a stream for a stream."""
        if isinstance(texts, str | bytes):
            raise UserError("Give a guard a list of texts, as in guard([text]).")
        verdicts = self._stream(iter(texts))
        return verdicts if isinstance(texts, Iterator) else list(verdicts)

    def _stream(self, texts: Iterator[str]) -> Iterator[Verdict]:
        while batch := list(islice(texts, BATCH)):
            if odd := [type(text).__name__ for text in batch if not isinstance(text, str)]:
                raise UserError(f"A guard scores texts, and was given a {odd[0]}.")
            with MODELS_IN_USE:
                scores = self._scores(batch)
            yield from [Verdict(probability(s), exceeds(s, self._limit)) for s in scores]

    def _scores(self, texts: list[str]) -> Sequence[float]:
        from coevo.play.bases import frozen

        # A policy remembers its answers, so each batch has a new one.
        scorer = scorer_of(frozen(self._base, self._adapter), [FLAG], [PASS])
        return windowed(scorer, self._reading.window)(list(map(defender_turn, texts)))

    @cached_property
    def _base(self) -> "Base":
        from coevo.play.bases import load_role_base

        reading = self._reading
        base = load_role_base(self._model, "guard", _UNUSED, "tree", reading.flags)
        base.set_day(reading.day)
        return base


def _open(path: Path) -> tuple[ModelSettings, Path | None, Reading, str]:
    if folder := next((f for f in (path, path / DEFENDER) if (f / READING).is_file()), None):
        reading = read_json(folder / READING, Reading)
        adapter = folder if (folder / "adapter_config.json").exists() else None
        return ModelSettings(name=str(folder), revision=reading.revision), adapter, reading, ""
    run = open_run(path)
    settings = trusted_settings(run)
    if not (own := reading_of(run, settings)):
        raise UserError(
            f"{path} played {settings.env.name}, and a guard comes from env=guard; "
            "for OpsGuard, use coevo triage"
        )
    return settings.pinned_base(run, DEFENDER), run.adapter(DEFENDER), own, run.shipped
