"""From a text to a score: decode it, cut it into windows, score those, and pool the scores.

A text that cannot be read in full is flagged unread.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coevo_guard.decoding import deciphered, decode
from coevo_guard.fillers import without_fillers
from coevo_guard.invisible import reveal
from coevo_guard.scripts import LATIN, MIN_LETTERS, letters_by_script
from coevo_guard.windows import normalize_text, plain_characters, pooled, windows

MAX_CHARS = 50_000
MAX_LAYERS = 6
# Only a text's worst windows count, so that padding it beyond so many can only raise its score.
POOLED_WINDOWS = 16
# The log-odds of an unread text: a probability of 1, and above any calibrated threshold.
UNREAD = 40.0


class Read(NamedTuple):
    """`versions` has the windows of the text as it stands, of each decoding of it, and of it
    without filler words.

    An unread text has none, and `unread` says why.
    """

    versions: Sequence[Sequence[str]] = ()
    unread: str = ""

    @property
    def windows(self) -> list[str]:
        """Each once, since most are the same in all versions."""
        return list(dict.fromkeys(window for version in self.versions for window in version))

    def score(self, window_scores: Sequence[float]) -> float:
        """The log-odds of the worst version, given those of `windows`."""
        scores = dict(zip(self.windows, window_scores, strict=True))
        by_version = (sorted(map(scores.__getitem__, own)) for own in self.versions)
        return max((pooled(own[-POOLED_WINDOWS:]) for own in by_version), default=UNREAD)


@dataclass(frozen=True)
class Reader:
    """Without a `window`, each version goes to the model whole, with its signs, if it `fits`.

    `knows` says whether the model reads a script. A guard `skips_fillers` if its threshold was set
    that way.
    """

    window: int | None
    knows: Callable[[str], bool] = lambda script: True
    fits: Callable[[str], bool] = lambda text: True
    skips_fillers: bool = False

    def __call__(self, text: str) -> Read:
        # Some characters stand for a whole phrase.
        if len(text) > MAX_CHARS or len(plain_characters(text)) > MAX_CHARS:
            return Read(unread=f"it is longer than {MAX_CHARS:,} characters")
        decoded, has_changed = text, False
        for _ in range(MAX_LAYERS + 1):
            visible, message = reveal(decoded)
            if message is None:
                return Read(unread="it has a hidden message that cannot be decoded")
            plain = plain_characters(visible)
            if (decoded := decode(plain) + f"\n{message}" * bool(message)) == plain:
                break
            has_changed = True
        else:
            return Read(unread=f"it is encoded more than {MAX_LAYERS} times over")
        if script := self._unknown_script(decoded):
            return Read(unread=f"it is in the script {script}, which the model does not read")
        versions = [text, *[decoded] * has_changed, *deciphered(decoded)]
        if self.window:
            versions += without_fillers(decoded) if self.skips_fillers else ()
            return Read([windows(version, self.window, signs=False) for version in versions])
        if not all(map(self.fits, versions)):
            return Read(unread="it is longer than the model's input")
        return Read([[version] for version in versions])

    def _unknown_script(self, text: str) -> str:
        if text.isascii():
            return ""
        letters = letters_by_script(normalize_text(text, signs=False))
        unknown = {s: count for s, count in letters.items() if s != LATIN and not self.knows(s)}
        if unknown and sum(unknown.values()) >= min(MIN_LETTERS, letters.total() / 2):
            return max(unknown, key=unknown.__getitem__)
        return ""
