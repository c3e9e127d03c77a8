"""Labelled texts that a user holds in memory, as a file that the usual reader takes."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from coevo.core import UserError

_EXPECTED = "give a file, a DataFrame, a Dataset, or a list of dicts or of (text, label) pairs"


def as_json_lines(texts: object) -> bytes:
    lines = [json.dumps(_record(row, number)) for number, row in enumerate(_rows(texts), start=1)]
    if not lines:
        raise UserError("texts: there are no rows")
    return "\n".join([*lines, ""]).encode()


def _rows(texts: Any) -> Iterable[object]:
    """Tables are known by their methods, so that none of their libraries is imported."""
    if hasattr(texts, "features"):
        return _data_set_rows(texts)
    if hasattr(texts, "notna") and hasattr(texts, "columns"):
        if not texts.columns.is_unique:
            raise UserError("texts: two columns have the same name; rename one")
        return list(texts.astype(object).where(texts.notna(), None).to_dict("records"))
    if isinstance(texts, Mapping):
        return _mapping_rows(texts)
    if isinstance(texts, Iterable) and not isinstance(texts, bytes):
        return texts
    raise UserError(f"texts: {_EXPECTED}, and not a {type(texts).__name__}")


def _data_set_rows(data_set: Any) -> Iterator[object]:
    """A `ClassLabel` stores numbers, and only its names say which of them is benign."""
    features = (data_set.features or {}).items()
    names = {c: dict(enumerate(own.names)) for c, own in features if hasattr(own, "names")}
    for row in data_set:
        yield row | {column: own.get(row[column]) for column, own in names.items()}


def _mapping_rows(texts: Mapping[str, Any]) -> Iterable[object]:
    """Of all the splits of a `DatasetDict`, or of a dict of columns."""
    parts = list(texts.values())
    if all(hasattr(part, "features") for part in parts):
        return [row for part in parts for row in _data_set_rows(part)]
    sizes = {len(p) if hasattr(p, "__len__") and not isinstance(p, str) else None for p in parts}
    if None in sizes or len(sizes) > 1:
        raise UserError("texts: a dict must map each column's name to a list, all of one length")
    return [dict(zip(texts, cells, strict=True)) for cells in zip(*parts, strict=True)]


def _record(row: Any, number: int) -> dict[str, object]:
    row = row._asdict() if hasattr(row, "_asdict") else _plain(row)
    if isinstance(row, list) and len(row) == 2:
        row = {"text": row[0], "label": row[1]}
    if not isinstance(row, dict):
        raise UserError(f"texts: row {number} is neither a dict nor a (text, label) pair")
    return {str(name): _plain(cell) for name, cell in row.items()}


def _plain(value: Any) -> Any:
    """As JSON can hold it. NaN is how pandas and NumPy write a missing cell."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | int | None) else str(value)
