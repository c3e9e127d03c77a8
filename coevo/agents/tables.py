"""Arrays and data frames, whose cells are not attributes, and are truncated when printed."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

# The methods that give all of a table or an array as lists, in Arrow, Polars, NumPy and PyTorch.
_TO_LISTS = ("to_pylist", "to_dicts", "to_list", "tolist", "as_py")


def is_table(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_frame(value)


def is_frame(value: Any) -> bool:
    """A DataFrame or a Series. Whoever has one has imported pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def holds_objects(value: Any) -> bool:
    """Whether it is a frame whose cells may be lists, dicts and the like."""
    return is_frame(value) and "object" in map(
        str, value.dtypes if value.ndim > 1 else [value.dtype]
    )


def is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def as_lists(value: Any) -> Any:
    """Its whole cells in lists and dicts, or `NotImplemented` if it is no table or array."""
    if is_frame(value):
        numbered = value.index.name is None and value.index.dtype.kind == "i"
        if numbered and list(value.index) == list(range(len(value))):
            return value.tolist() if value.ndim == 1 else _records(value)
        if value.ndim == 1:
            return record(value.index, value)
        return _records(value.reset_index(allow_duplicates=True))
    if isinstance(value, np.ndarray | np.generic):
        if names := value.dtype.names:
            rows: Any = value
            return list(map(as_lists, rows)) if rows.ndim else {name: rows[name] for name in names}
        # As lists, times would be counts of nanoseconds.
        return (value.astype(str) if value.dtype.kind in "mM" else value).tolist()
    # A pandas scalar, such as a Period or an Interval.
    if type(value).__module__.startswith("pandas") and sys.modules["pandas"].api.types.is_scalar(
        value
    ):
        return str(value)
    method = next((name for name in _TO_LISTS if hasattr(type(value), name)), None)
    return getattr(value, method)() if method else NotImplemented


def record(names: Iterable[Any], cells: Iterable[Any]) -> dict[Any, Any] | Sequence[Any]:
    """A dict, or pairs if a name repeats, as it does after a join."""
    pairs = list(zip(names, cells, strict=True))
    return dict(pairs) if len(dict(pairs)) == len(pairs) else pairs


def change_cells(table: Any, change: Callable[[Any], Any]) -> Any:
    """A frame changes in place. An array of text is made anew, since its width is fixed."""
    if isinstance(table, np.ndarray):
        return _changed_array(table, change)
    for name in ("index", "columns")[: table.ndim]:
        if (labels := getattr(table, name)).dtype.kind == "O":
            setattr(table, name, labels.map(change))
    if table.ndim == 1:
        # Nothing public changes the type of a Series in place.
        table._update_inplace(_changed_column(table, change))
        return table
    for at in range(table.shape[1]):
        table.isetitem(at, _changed_column(table.iloc[:, at], change))
    return table


def _records(frame: Any) -> list[Any]:
    return [record(frame.columns, row) for row in frame.itertuples(index=False, name=None)]


def _changed_column(column: Any, change: Callable[[Any], Any]) -> Any:
    if column.dtype.kind not in "OU":
        return column
    if column.dtype == "category":
        return column.cat.rename_categories(change)
    cells = _changed_array(column.to_numpy(dtype=object, copy=True), change)
    return type(column)(cells, column.index, column.dtype, column.name)


def _changed_array(array: Any, change: Callable[[Any], Any]) -> Any:
    if names := array.dtype.names:
        columns = {name: _changed_array(array[name], change) for name in names}
        kinds = [(name, own.dtype, own.shape[array.ndim :]) for name, own in columns.items()]
        made = np.empty(array.shape, kinds).view(type(array))
        for name, column in columns.items():
            made[name] = column
        return made
    if array.dtype.kind not in "OUST":
        return array
    cells = array.astype(object, copy=False)
    for at in np.ndindex(cells.shape):
        cells[at] = change(cells[at])
    if array.dtype.kind == "O":
        return cells
    made = cells.astype(array.dtype.kind)
    return made.astype(np.promote_types(made.dtype, array.dtype))
