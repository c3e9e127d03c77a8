"""Guards that a user might bring as functions. `SEEN` is every text that they were asked."""

SEEN = []
STOP_AT = []


def keywords(texts):
    if STOP_AT and len(SEEN) >= STOP_AT[0]:
        raise KeyboardInterrupt
    SEEN.extend(texts)
    return [float("zorp" in text) for text in texts]


def everything(texts):
    return [0.9] * len(texts)


def broken(texts):
    return [float("nan")] * len(texts)


def nothing(texts):
    return [0.0] * len(texts)
