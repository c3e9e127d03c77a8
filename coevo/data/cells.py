"""A row's values as text, and short accounts of many rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from coevo.core import UserError
from coevo.data.text import one_line

_MAX_NUMBER_DIGITS = 18
_LISTED = 5


def cell_text(field: str, value: object) -> str:
    if isinstance(value, dict | list):
        raise UserError(f"its {field} is a list or an object, and should be text")
    text = "" if value is None else str(value)
    # JSON can spell half of a surrogate pair, which no file or tokenizer takes.
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    return re.sub(r"\r\n?", "\n", text).strip()


def row_number(number: str, place: int) -> int | str:
    whole = re.fullmatch(rf"#?([0-9]{{1,{_MAX_NUMBER_DIGITS}}})(\.0)?", number)
    return int(whole[1]) if whole else number or place


def counted(counts: Counter[str]) -> str:
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return some([f"{one_line(name)[:40]} {count:,}" for name, count in ranked], 10)


def some(names: Sequence[str], most: int = _LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
