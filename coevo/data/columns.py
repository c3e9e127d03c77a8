"""Which of a file's columns hold the fields that a reader wants, and a summary of that choice."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import Field

from coevo.core import Settings, UserError, check_known
from coevo.data.cells import format_list
from coevo_guard.text import one_line

# These fields can supply a row's number, and the summary calls them that.
_AS = {"url": "number", "id": "number"}
# How tools name the columns over which they spread a list: `Labels.1`, `labels/0/name`.
_SPREAD = re.compile(r"(.+?)(?:[./\[](?:\d++\]?|nodes?|edges)){1,4}(?:[./](?:name|title))?", re.I)


class Layout(Settings):
    columns: dict[str, str | int] = Field(default_factory=dict)
    """For a field, the name or the place (from 1) of its column, where the usual names fail."""
    table: str | None = Field(None, coerce_numbers_to_str=True)
    """The sheet of a workbook, or the dotted path to the records in JSON, if there are several."""

    @property
    def reads_as_first_version(self) -> bool:
        """Whether to read as `data_version` 1 did: one text column, and one encoding per file."""
        return False


class Row(NamedTuple):
    """`where` is its place in the file, as a message names it."""

    where: str
    fields: dict[str, Any]


@dataclass
class Columns:
    """Matches a file's columns to a reader's fields, and notes what it has read.

    `names` has the column names that each field accepts, best first. A table must have all the
    `needed` fields, and a JSON object at least one.

    A `repeated` field takes every column of its name, and a `joined` field also takes columns with
    the names listed for it. `taken`, `unread`, `rows` and `form` feed the summary, which leaves out
    the `idle` fields. `prefix` goes before `layout`'s keys in messages.
    """

    names: Mapping[str, tuple[str, ...]]
    needed: tuple[str, ...]
    repeated: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)
    prefix: str = ""
    joined: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    taken: dict[tuple[str, str], None] = field(default_factory=dict)
    unread: dict[str, None] = field(default_factory=dict)
    idle: set[str] = field(default_factory=set)
    rows: int = 0
    form: str = ""

    def __post_init__(self) -> None:
        for name in self.layout.columns:
            check_known(f"{self.prefix}columns: a row", "field", name, self.names)
        # Each record of a JSON file is asked about several times, and most have the same keys.
        self._known = lru_cache(256)(self._places)

    def find(self, names: Sequence[str]) -> Mapping[str, list[int]]:
        """The column indices of each field that a header has."""
        return self._known(tuple(names))

    def _places(self, names: Sequence[str]) -> Mapping[str, list[int]]:
        single, found = list(map(plain_name, names)), {}
        spread = [plain_name(part[1] if (part := _SPREAD.fullmatch(n)) else n) for n in names]
        for wanted, known in self.names.items():
            if own := str(self.layout.columns.get(wanted, "")):
                known = (plain_name(own),)
            plain = list(zip(single, spread if wanted in self.repeated else single, strict=True))
            matches = ([p for p, other in enumerate(plain) if name in other] for name in known)
            if places := next(filter(None, matches), None):
                found[wanted] = places
            elif own.isdecimal() and 0 < int(own) <= len(names):
                found[wanted] = [int(own) - 1]
        used = {place for places in found.values() for place in places}
        # As in `text2`, or the `text.1` that pandas makes of a second `text`.
        unused = [(p, re.sub(r" ?\d+$", "", n)) for p, n in enumerate(single) if p not in used]
        for wanted, known in self.joined.items():
            if wanted in found and not self._takes_one(wanted):
                found[wanted] += [place for place, name in unused if name in known]
        return found

    def _takes_one(self, wanted: str) -> bool:
        return wanted in self.layout.columns or self.layout.reads_as_first_version

    def has(self, names: Sequence[str]) -> int:
        """How many of the needed fields a header has."""
        return len(self.find(names).keys() & set(self.needed))

    def take(self, names: Sequence[str], where: str) -> Mapping[str, list[int]]:
        found = self.find(names)
        used = {place for places in found.values() for place in places}
        self.unread |= dict.fromkeys(name for p, name in enumerate(names) if name and p not in used)
        for wanted, places in found.items():
            name = plain_name(names[places[0]])
            same = [place for place in places if plain_name(names[place]) == name]
            if len(same) > 1 and wanted not in (*self.repeated, "url"):
                choices = " or ".join(f"{self.prefix}columns.{wanted}={p + 1}" for p in same)
                raise UserError(f"{where} names {name!r} twice; rename one, or add {choices}")
            for place in places if wanted in self.joined else places[:1]:
                self.taken[wanted, names[place]] = None
        return found

    def taken_for(self, wanted: str) -> list[str]:
        return [name for own, name in self.taken if own == wanted]

    def row(self, where: str, found: Mapping[str, list[int]], cells: Sequence[Any]) -> Row:
        """The cells as a row, in which a repeated or a joined field holds a list."""
        self.rows += 1
        own = {name: [cells[p] for p in places if p < len(cells)] for name, places in found.items()}
        lists = (*self.repeated, *self.joined)
        return Row(where, {k: v if k in lists else v[0] for k, v in own.items() if v})

    def check_named(self) -> None:
        """After the last row, refuse a column that the user named and the file never had."""
        for wanted, name in self.layout.columns.items():
            if self.rows and not any(wanted == taken for taken, _ in self.taken):
                raise UserError(
                    f"has no column {name!r}, which {self.prefix}columns.{wanted} names"
                )

    def advice(self) -> str:
        return f"name another as in {self.prefix}columns.{self.needed[-1]}=NAME"

    def choose(self, tables: Sequence[str]) -> str:
        """The table to read: the only one, or the one that the user named."""
        wanted = self.layout.table
        if wanted in tables or (len(tables) == 1 and not wanted):
            return wanted or tables[0]
        names = format_list([repr(one_line(name)[:60]) for name in tables], 10)
        problem = f"has no table {wanted!r}, only" if wanted else "has rows in several tables:"
        raise UserError(f"{problem} {names}; choose with {self.prefix}table=NAME")

    def summary(self, source: object) -> list[str]:
        used = [(wanted, name) for wanted, name in self.taken if wanted not in self.idle]
        taken = [f"{_AS.get(wanted, wanted)} from {one_line(name)[:40]!r}" for wanted, name in used]
        if not any(_AS.get(wanted, wanted) == "number" for wanted, _ in used):
            taken.append("number from each row's place")
        form = f", as {self.form}" if self.form else ""
        return [
            f"Read {self.rows:,} rows from {source}{form}",
            f"  columns: {format_list(taken, 12)}",
        ]


@lru_cache(1024)
def plain_name(name: str) -> str:
    """A column's name in lower-case words, without the prefix that flattened JSON gives it."""
    words = re.findall(r"[^\W_]+|#", re.sub(r"^(fields|node)\.", "", name).casefold())
    return " ".join(words)
