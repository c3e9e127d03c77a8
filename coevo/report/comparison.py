"""Runs side by side: those that differ only in their seed are one group."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from coevo.metrics.intervals import ratio_interval
from coevo.metrics.rows import Row

# In the PNG, so that a later comparison knows which file it may replace.
DRAWN_BY = "coevo compare"
# A figure's opponent, scenario and metric.
Key = tuple[str, str, str]


@dataclass(frozen=True)
class Compared:
    """A run's settings by dotted key, and the rows of its trained defender."""

    settings: Mapping[str, Any]
    rows: Sequence[Row]


@dataclass(frozen=True)
class Estimate:
    """The interval is over seeds. With one seed it is that run's own, over episodes."""

    value: float
    low: float
    high: float
    seeds: int


def group_runs(runs: Sequence[Compared]) -> dict[str, list[Compared]]:
    """Named by the settings that differ, but for those that others already tell apart."""
    keys = {key for run in runs for key in run.settings} - {"seed"}
    named: list[str] = []

    def label(run: Compared, by: Sequence[str]) -> str:
        return " ".join(f"{key.removesuffix('.name')}={run.settings.get(key)}" for key in by)

    def count(by: Sequence[str]) -> int:
        return len({label(run, by) for run in runs})

    for key in sorted(keys, key=lambda key: (not key.endswith(".name"), key.count("."), key)):
        if count([*named, key]) > count(named):
            named.append(key)
    groups: dict[str, list[Compared]] = {}
    for run in runs:
        groups.setdefault(label(run, named) or "all runs", []).append(run)
    return groups


def estimates(group: Sequence[Compared]) -> dict[Key, Estimate]:
    """A seed that was run twice counts once."""
    found: dict[Key, dict[object, Row]] = {}
    for run in group:
        for row in filter(lambda row: row.n, run.rows):
            by_seed = found.setdefault((row.opponent, row.scenario, row.metric), {})
            by_seed[run.settings["seed"]] = row
    return {key: _estimate(list(by_seed.values())) for key, by_seed in found.items()}


def _estimate(rows: Sequence[Row]) -> Estimate:
    if len(rows) == 1:
        return Estimate(rows[0].value, rows[0].low, rows[0].high, 1)
    values = [row.value for row in rows]
    return Estimate(*ratio_interval(values, [1.0] * len(rows), share=False), len(rows))


def draw_comparison(table: Mapping[str, Mapping[Key, Estimate]], keys: Sequence[Key]) -> bytes:
    """A PNG with a panel for each figure."""
    columns = min(3, len(keys))
    rows = -(-len(keys) // columns)
    size = (2 + 3.4 * columns, rows * (0.9 + 0.35 * len(table)))
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
    for key, axes in zip(keys, panels, strict=False):
        for place, figures in enumerate(table.values()):
            if found := figures.get(key):
                axes.hlines(place, found.low, found.high, color=f"C{place}")
                axes.plot(found.value, place, "o", color=f"C{place}")
        axes.set_title("{2}, {1}, against {0}".format(*key), fontsize=9, parse_math=False)
        axes.set_yticks(range(len(table)), list(table), parse_math=False)
        axes.set_ylim(len(table) - 0.5, -0.5)
        axes.grid(alpha=0.25, axis="x")
    for axes in panels[len(keys) :]:
        axes.set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=120, metadata={"Software": DRAWN_BY})
    return png.getvalue()
