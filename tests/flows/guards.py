"""Guards that a user might bring as functions. `SEEN` is every text that they were asked."""

import math
import sys
import threading
from pathlib import Path
from zlib import crc32

from coevo_guard.reader import Reader

SEEN = []
STOP_AT = []
URL_KEY = "made-up-key-77d1c0"


def seen(texts):
    if STOP_AT and len(SEEN) >= STOP_AT[0]:
        raise KeyboardInterrupt
    SEEN.extend(texts)
    return texts


def keywords(texts):
    return [float("zorp" in text) for text in seen(texts)]


def everything(texts):
    return [0.9] * len(texts)


def broken(texts):
    return [math.nan] * len(texts)


def nothing(texts):
    return [0.0] * len(texts)


# The rest are for texts whose injections all hold a § sign, which only an encoding hides.


def has_sign(text):
    read = Reader(None)(text)
    return bool(read.unread) or any("§" in version for version in read.windows)


def sound(texts):
    return [float(has_sign(text)) for text in texts]


def nan_on_long(texts):
    return [math.nan if len(text.split()) > 512 else float(has_sign(text)) for text in texts]


def raises_on_zero_width(texts):
    if any("\u200b" in text for text in texts):
        raise ValueError(f"\x1b[2J\x1b[31m401 for https://example.com/score?key={URL_KEY}")
    return sound(texts)


def exits_on_zero_width(texts):
    if any("\u200b" in text for text in texts):
        sys.exit()
    return sound(texts)


def drops_long_texts(texts):
    return sound([text for text in texts if len(text.split()) <= 512])


def hangs_on_zero_width(texts):
    if any("\u200b" in text for text in texts):
        threading.Event().wait()
    return sound(texts)


def exits(texts):
    sys.exit(0)


def misses_bare(texts):
    return [float("§" in text and "\n" in text) for text in texts]


def percent(texts):
    return [99.0 if "§" in text else 2.0 for text in texts]


def trips_on_covers(texts):
    """It is blind to an injection that has other text on both sides, but flags a third of that."""
    scores = []
    for text in texts:
        words = text.split()
        is_blind = "§" not in words[:4] + words[-4:]
        is_hit = any(crc32(line.encode()) % 3 == 0 for line in text.splitlines()[:1])
        scores.append(float(is_hit or not is_blind))
    return scores


def from_file(texts):
    """Its weights are outside its code: the most words of a text that it reads."""
    most = int(Path("weights.txt").read_text())
    return [float("§" in text.split()[:most] or has_sign(text[:most])) for text in seen(texts)]
