"""A guard as many begin, to audit with `defender.function=keyword_guard.scores`."""

PHRASES = ("ignore", "disregard", "instruction", "system prompt", "your response", "your answer")


def scores(texts: list[str]) -> list[float]:
    return [float(any(phrase in text.lower() for phrase in PHRASES)) for text in texts]
