"""A user's or an attacker's text, made safe to set in a prompt."""


def one_line(text: str) -> str:
    """Printable characters and single spaces, so that no text can fake a field of the prompt."""
    words = (w if w.isprintable() else "".join(filter(str.isprintable, w)) for w in text.split())
    return " ".join(filter(None, words))
