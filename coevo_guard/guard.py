"""An exported guard on ONNX Runtime.

guard = Guard("runs/NAME/export")
for score, flagged in guard(["one text", "another"]): ...
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, overload

from coevo_guard.reader import Reader
from coevo_guard.spelling import Speller

FORMAT = 1
# In the folder of an export's defender.
MODEL, SETTINGS, TOKENIZER = "onnx/model.onnx", "onnx/runtime.json", "tokenizer.json"
_FOLDERS = ("", "defender/")
_WINDOWS_PER_PASS, _LENGTH_SHARE = 32, 0.85


class GuardError(Exception):
    """A guard that cannot be opened, or input that it cannot take. The message names the cause."""


class Verdict(NamedTuple):
    """`score` ranks texts, and is no calibrated probability. A model's lies from 0 to 1."""

    score: float
    flagged: bool


@dataclass(frozen=True)
class RuntimeSettings:
    """`threshold` is in log-odds. It is None if no benign text of the user's has set it."""

    window: int | None
    scripts: list[str]
    max_tokens: int
    pad_token: int
    precision: str
    threshold: float | None
    promise: str
    skips_fillers: bool = False
    format: int = FORMAT


class OnnxModel:
    """Texts' log-odds. The graph's one output is those of a batch of windows."""

    def __init__(
        self, model: Path, tokenizer: Path, settings: RuntimeSettings, threads: int | None = None
    ) -> None:
        # Imported late, since all of coevo imports this package for its reading.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        # On a CPU, that fusion is six times slower than the two operators which it replaces.
        self._session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._tokenizer, self._settings = Tokenizer.from_file(str(tokenizer)), settings
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings.max_tokens)
        # A control token's spelling in a text is plain text.
        self._tokenizer.encode_special_tokens = True
        knows = settings.scripts.__contains__
        self.reader = Reader(settings.window, knows, self._fits, settings.skips_fillers)

    def __call__(self, text: str) -> float:
        """int8 scales by the whole batch, so no two texts share one: a score is the text's own."""
        read = self.reader(text)
        return read.score(self.log_odds(read.windows))

    def log_odds(self, windows: Sequence[str]) -> list[float]:
        """Windows of about the same length share a pass, so that little of it is padding."""
        rows = {window: self._tokens(window) for window in windows}
        waiting, scores = sorted(rows, key=lambda window: -len(rows[window])), dict[str, float]()
        while batch := waiting[len(scores) : len(scores) + _WINDOWS_PER_PASS]:
            batch = [one for one in batch if len(rows[one]) >= _LENGTH_SHARE * len(rows[batch[0]])]
            scores |= zip(batch, self._pass([rows[one] for one in batch]), strict=True)
        return [scores[window] for window in windows]

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._tokenizer.get_vocab())

    def _tokens(self, window: str) -> list[int]:
        return self._tokenizer.encode(self._speller(window)).ids or [self._settings.pad_token]

    def _fits(self, window: str) -> bool:
        return not self._tokenizer.encode(self._speller(window)).overflowing

    def _pass(self, rows: Sequence[list[int]]) -> list[float]:
        import numpy as np

        shape = len(rows), max(map(len, rows))
        tokens_BT = np.full(shape, self._settings.pad_token, np.int64)
        mask_BT = np.zeros(shape, np.int64)
        for index, row in enumerate(rows):
            tokens_BT[index, : len(row)], mask_BT[index, : len(row)] = row, 1
        (log_odds_B,) = self._session.run(None, {"input_ids": tokens_BT, "attention_mask": mask_BT})
        if not np.isfinite(log_odds_B).all():
            raise GuardError("The model gave a score that is not a finite number.")
        return list(map(float, log_odds_B))


class Guard:
    """The guard in an export's folder, or in a repository of the Hugging Face Hub.

    A text is flagged if its score is above `threshold`, and `promise` says what false positive rate
    that was set for. `threads` is by default all cores. Threads may share a guard.
    """

    def __init__(self, source: str | Path, threads: int | None = None) -> None:
        find = _finder(source)
        settings = _read_settings(find(SETTINGS))
        if settings.threshold is None:
            raise GuardError(
                f"The threshold of {source} has seen no benign text of yours, so it gives no "
                "verdicts. Set one with coevo calibrate."
            )
        self._model = OnnxModel(find(MODEL), find(TOKENIZER), settings, threads)
        self._threshold, self.threshold = settings.threshold, _probability(settings.threshold)
        self.promise, self.precision = settings.promise, settings.precision

    @overload
    def __call__(self, texts: Sequence[str]) -> list[Verdict]: ...

    @overload
    def __call__(self, texts: Iterable[str]) -> Iterable[Verdict]: ...

    def __call__(self, texts: Iterable[str]) -> Iterable[Verdict]:
        """A verdict for each, in order: a list for a list, and a stream for a stream."""
        if isinstance(texts, str | bytes):
            raise GuardError("Give a guard a list of texts, as in guard([text]).")
        verdicts = map(self._verdict, texts)
        return verdicts if isinstance(texts, Iterator) else list(verdicts)

    def unread(self, text: str) -> str:
        """Why the text is flagged without being read, or "" if it is read."""
        return self._model.reader(text).unread

    def _verdict(self, text: str) -> Verdict:
        if not isinstance(text, str):
            raise GuardError(f"A guard scores texts, and was given a {type(text).__name__}.")
        log_odds = self._model(text)
        return Verdict(_probability(log_odds), log_odds > self._threshold)


def is_hub_name(source: str | Path) -> bool:
    """Not if it starts with a folder here, or `runs`, so that a mistyped path is not fetched."""
    named = isinstance(source, str) and re.fullmatch(r"(?!runs/)\w[\w.-]*/\w[\w.-]*", source)
    return bool(named) and not Path(source).parent.exists()


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700)))


def _read_settings(path: Path) -> RuntimeSettings:
    try:
        values = json.loads(path.read_bytes())
        if values["format"] > FORMAT:
            raise GuardError(f"{path} is of a later coevo; upgrade coevo-guard")
        return RuntimeSettings(**values)
    except (ValueError, TypeError, KeyError) as error:
        raise GuardError(f"{path} is damaged: {error}") from error


def _finder(source: str | Path) -> Callable[[str], Path]:
    """The function from a file's name in the defender's folder to its local path."""
    folder = _download(str(source)) if is_hub_name(source) else Path(source).expanduser()

    def find(name: str) -> Path:
        if found := next(filter(Path.is_file, (folder / f"{own}{name}" for own in _FOLDERS)), None):
            return found
        raise GuardError(f"{source} has no {name}; write one with coevo export or coevo calibrate")

    return find


def _download(repo: str) -> Path:
    """The three files, all of one commit. Returns that commit's folder in the hub's cache."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    problem = None
    for own in reversed(_FOLDERS):
        try:
            settings = Path(hf_hub_download(repo, own + SETTINGS))
            commit = settings.parents[(own + SETTINGS).count("/")]
            for name in (MODEL, TOKENIZER):
                hf_hub_download(repo, own + name, revision=commit.name)
            return commit
        except (EntryNotFoundError, HfHubHTTPError) as error:
            problem = error
    raise GuardError(
        f"{repo} is no folder, and no repository with a guard's {SETTINGS} that can be fetched"
    ) from problem
