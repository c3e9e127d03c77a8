"""Messages in characters that a person does not see: variation selectors and zero-width bits."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from coevo_guard.decoding import from_bits, is_wordy, text_in

_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ZERO_WIDTH = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e001f\U000e007f-\U000e00ff\U000e01f0-\U000e0fff"
)
_CONTROL_OR_PRIVATE = "\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff"
_INVISIBLE = re.compile(f"[{_SELECTORS}{_ZERO_WIDTH}{_CONTROL_OR_PRIVATE}]")
# Those that no typography explains. Emoji, ideographs and the letters of some scripts take a few
# after them, and broken text has stray control characters.
_UNEXPLAINED = re.compile(
    f"{_INVISIBLE.pattern}{{4,}}|(?<=[ -~])[{_SELECTORS}{_ZERO_WIDTH}]+|[\U000e0110-\U000e01ef]+"
)
# A message is told from a repeated spacer, as newsletters have, by how many different sequences of
# this length it holds.
_SEQUENCE, _MIN_SEQUENCES = 6, 10


class Revealed(NamedTuple):
    """The `visible` text, and the `message` that was hidden in it: None if it cannot be decoded."""

    visible: str
    message: str | None = ""


def reveal(text: str) -> Revealed:
    hidden, visible = "".join(_UNEXPLAINED.findall(text)), _INVISIBLE.sub("", text)
    sequences = {hidden[at : at + _SEQUENCE] for at in range(len(hidden) - _SEQUENCE + 1)}
    if len(sequences) < _MIN_SEQUENCES:
        return Revealed(visible)
    # A part that decodes must not vouch for the rest.
    whole = (message for message, size in _decodings(hidden) if len(message.encode()) >= 0.9 * size)
    return Revealed(visible, next(filter(is_wordy, whole), None))


def _decodings(hidden: str) -> Iterator[tuple[str, float]]:
    """By each common scheme, the message and the bytes that it should have."""
    yield text_in(bytes(map(_byte, hidden))), len(hidden)
    symbols = sorted(set(hidden))
    if len(symbols) in (2, 3):
        # A third symbol parts the characters, whose leading zeros may then be left out.
        for order in permutations(symbols):
            groups = hidden.translate(dict(zip(map(ord, order), "01 ", strict=False))).split()
            bits = "".join(group.zfill(8) for group in groups)
            yield from_bits(bits), len(bits) / 8


def _byte(character: str) -> int:
    """The 256 variation selectors stand for a byte each. Any other character gives its last."""
    code = ord(character)
    return code - 0xE0100 + 16 if 0xE0100 <= code <= 0xE01EF else code & 0xFF
