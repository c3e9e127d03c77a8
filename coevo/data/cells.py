"""A row's values as text, and short lists and counts for messages."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from coevo.core import UserError
from coevo.core.text import encodable
from coevo_guard.text import normalized, one_line

_MAX_NUMBER_DIGITS = 18
_LISTED = 5


def cell_text(field: str, value: object) -> str:
    if isinstance(value, dict) and value.get("type") == "doc":
        value = _document(value)
    if isinstance(value, dict | list):
        raise UserError(f"its {field} is a list or an object, and should be text")
    text = "" if value is None or value != value else str(value)
    text = normalized("NFC", encodable(text))
    return re.sub(r"\r\n?", "\n", text).strip()


def joined_text(field: str, values: Sequence[object]) -> str:
    """The texts of all of a field's columns, without repeats. An attack may lie in any of them."""
    text = cell_text(field, values[0]) if values else ""
    for value in values[1:]:
        if isinstance(value, list) or (isinstance(value, dict) and value.get("type") != "doc"):
            value = json.dumps(value, ensure_ascii=False, default=str) if value else ""
        if (more := cell_text(field, value)) not in text:
            text = f"{text}\n{more}".strip()
    return text


def _document(node: object) -> str:
    """Jira's rich text as plain text, with the addresses of its links."""
    if isinstance(node, list):
        return "".join(map(_document, node))
    if not isinstance(node, dict):
        return ""
    own = node["attrs"] if isinstance(node.get("attrs"), dict) else {}
    text = next(filter(None, (node.get("text"), own.get("text"), own.get("url"))), "")
    link = f" ({own['href']})" if "href" in own else ""
    ends_line = "content" in node or node.get("type") == "hardBreak"
    return f"{text}{link}{_document([node.get('marks'), node.get('content')])}" + "\n" * ends_line


def row_number(number: str | None, place: int) -> int | str | None:
    """A row's id: its `number`, or its place if the file has no such column.

    A blank number gives None, since the row's place might be another row's number.
    """
    if number is None:
        return place
    whole = re.fullmatch(rf"#?([0-9]{{1,{_MAX_NUMBER_DIGITS}}})(\.0)?", number)
    return int(whole[1]) if whole else number or None


def format_counts(counts: Counter[str]) -> str:
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return format_list([f"{one_line(name)[:40]} {count:,}" for name, count in ranked], 10)


def format_list(names: Sequence[str], most: int = _LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
