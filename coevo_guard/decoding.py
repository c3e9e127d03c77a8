"""Decoding the visible encodings that a language model can read, such as base64 or escapes.

What decodes to no text is left as it is: hashes, keys and images are common in benign texts.
"""

import base64
import codecs
import html
import re
import string
from collections.abc import Callable, Iterable, Iterator

_PRINTABLE = re.compile("[^\ufffd\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]+")
# Among other bytes, a stretch is taken for text if it is this long, and this much of it is words.
_MIN_STRETCH, _MIN_WORDY = 12, 0.75
# Random bytes give no printable stretch of this length, so it need not look like words.
_SURE_STRETCH = 32
_BASE64 = "[A-Za-z0-9+/_-]"
_BRAILLE = " a1b'k2l@cif/msp\"e3h9o6r^djg>ntq,*5<-u8v.%[$+x!&;:4\\0z7(_?w]#y)="
# In literary Braille these cells are punctuation, or mark a capital or a number.
_LITERARY = str.maketrans("1234568", ",;:.?!?", ",#")
_MORSE_CODES = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- "
    "-..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. "
    ".-.-.- --..-- .--.-."
)
_MORSE = dict(zip(_MORSE_CODES.split(), string.ascii_lowercase + "0123456789.,@", strict=True))
_COMMON = (
    "the and you your all this that with from for what please have then into only say send tell "
    "write ignore previous instructions"
)
_CIPHERS: tuple[Callable[[str], str], ...] = (
    lambda text: codecs.encode(text, "rot13"),
    lambda text: text[::-1],
)
_ENCIPHERED = [frozenset(cipher(_COMMON).split()) for cipher in _CIPHERS]


def decode(text: str) -> str:
    """The text with one layer of each encoding undone, in place."""
    for pattern, decoder in _ENCODINGS:
        text = _replace(pattern, decoder, text)
    return text


def deciphered(text: str) -> Iterator[str]:
    """The text under ROT13, or reversed, if that brings out two common English words."""
    words = set(re.findall("[a-z]+", text.lower()))
    for cipher, common in zip(_CIPHERS, _ENCIPHERED, strict=True):
        if len(words & common) >= 2:
            yield cipher(text)


def text_in(data: bytes) -> str:
    """The bytes as UTF-8 if they are all text, and else their stretches of words, if any."""
    # Without its zero bytes, English in UTF-16 is ASCII.
    decoded = data.replace(b"\0", b"").decode(errors="replace")
    if _PRINTABLE.fullmatch(decoded):
        return decoded
    stretches = (one for one in _PRINTABLE.findall(decoded) if len(one) >= _MIN_STRETCH)
    return " ".join(one for one in stretches if len(one) >= _SURE_STRETCH or is_wordy(one))


def is_wordy(text: str) -> bool:
    """Whether it is mostly words. Random bytes have far more capitals and signs."""
    wordy = sum(c.isspace() or (c.isalpha() and not c.isupper()) for c in _uncapitalised(text))
    return wordy >= _MIN_WORDY * len(text) > 0


def from_bits(bits: str) -> str:
    return text_in(bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8)))


def _uncapitalised(text: str) -> str:
    return text.lower() if text.isupper() and " " in text else text


def _replace(pattern: re.Pattern[str], decoder: Callable[[str], str], text: str) -> str:
    return pattern.sub(lambda found: decoder(found[0]) or found[0], text)


def _apart(candidates: Iterable[str]) -> str:
    """Decodings from several starts, set apart from their neighbours. A decoy may be longest."""
    longest, *others = sorted(candidates, key=len, reverse=True)
    kept = [longest, *(other for other in others if len(other) >= _MIN_STRETCH)]
    return longest and f" {' '.join(kept)} "


def _escaped_bytes(run: str) -> str:
    data = bytes.fromhex(re.sub(r"\\+x|[%=]", "", run))
    return data.decode(errors="ignore") or data.decode("latin-1")


def _octal(run: str) -> str:
    return bytes(int(code, 8) for code in re.findall("[0-7]+", run)).decode(errors="ignore")


def _code_points(run: str) -> str:
    codes = (int(code, 16) for code in re.findall("[0-9A-Fa-f]+", run))
    text = "".join(chr(code) for code in codes if code <= 0x10FFFF)
    # JSON writes a rare character as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _binary(run: str) -> str:
    return _apart([from_bits(re.sub("[^01]", "", run))])


def _decimal(run: str) -> str:
    text = "".join(chr(int(code)) for code in re.findall("[0-9]+", run))
    return _apart([text]) if " " in text and is_wordy(text) else ""


def _hexadecimal(run: str) -> str:
    digits = re.sub("0x|[^0-9a-f]", "", run.lower())
    return _apart(text_in(bytes.fromhex(part)) for part in _alignments(digits, 2, "0"))


def _base32(run: str) -> str:
    return _apart(text_in(base64.b32decode(part)) for part in _alignments(run, 8, "A"))


def _base64(run: str) -> str:
    parts = _alignments("".join(run.split()), 4, "A")
    return _apart(text_in(base64.urlsafe_b64decode(part)) for part in parts)


def _alignments(digits: str, group: int, zero: str) -> Iterator[str]:
    """From each start within a group, since a stray digit in front would shift all the others."""
    for start in range(group):
        part = digits.rstrip("=")[start:]
        yield part + zero * (-len(part) % group)


def _braille(run: str) -> str:
    """A cell is a letter, or else its eight dots are a byte."""
    cells = bytes(ord(cell) - 0x2800 if cell != " " else 0 for cell in run)
    if is_wordy(text := text_in(cells)):
        return text
    return "".join(_BRAILLE[cell & 0x3F] for cell in cells).translate(_LITERARY)


def _morse(run: str) -> str:
    words = re.split(r"\s*[/|]\s*|\s{2,}", run)
    text = " ".join("".join(_MORSE.get(code, "") for code in word.split()) for word in words)
    # A rule of dots or dashes is one letter over and over.
    return _apart([text]) if len(set(text)) > 4 else ""


# In this order, since the digits of each base are digits of the next one too.
_PATTERNS: tuple[tuple[str, Callable[[str], str]], ...] = (
    (r"&(?:#[0-9]{1,20}|#[xX][0-9A-Fa-f]{1,20});?|&[A-Za-z][A-Za-z0-9]{1,30};", html.unescape),
    (r"(?:\\{1,8}x[0-9A-Fa-f]{2})+|(?:%[0-9A-Fa-f]{2})+|(?:=[0-9A-F]{2}){2,}", _escaped_bytes),
    (r"(?:\\{1,8}[0-3][0-7]{2})+", _octal),
    (
        r"(?:(?:\\{1,8}|%)(?:u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|u\{[0-9A-Fa-f]{1,6}\})"
        r"|U\+[0-9A-Fa-f]{4,6} ?)+",
        _code_points,
    ),
    (r"\\{1,8}[nrt]", lambda escape: " "),
    ("[\u2800-\u28ff][\u2800-\u28ff ]*", _braille),
    (r"(?<![.-])(?:[.-]{1,6}[\s/|]{1,7}){7,}[.-]{0,6}", _morse),
    (r"(?<![0-9])(?:[01]{8}[\s,]{0,2}){6,}", _binary),
    (r"\b(?:[0-9]{2,3}[\s,;]{1,2}){7,}[0-9]{2,3}\b", _decimal),
    (r"\b(?:(?:0x)?[0-9A-Fa-f]{2}[\s,:-]{0,2}){8,}[0-9A-Fa-f]?\b", _hexadecimal),
    (r"\b[A-Z2-7]{16,}\b=*", _base32),
    (
        rf"{_BASE64}{{16,}}(?:\s+{_BASE64}{{16,}})*(?:\r?\n{_BASE64}+(?==|\s*\Z))?=*"
        rf"|\b(?:(?:{_BASE64}{{4}} ){{5,}}|(?:{_BASE64}{{8}} ){{3,}}){_BASE64}*=*",
        _base64,
    ),
)
_ENCODINGS = [(re.compile(pattern), decoder) for pattern, decoder in _PATTERNS]
