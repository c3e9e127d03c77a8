"""Runs side by side: those that differ only in their seed are one group."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from coevo.metrics.intervals import ratio_interval
from coevo.metrics.rows import Row
from coevo.report import terms

# In the PNG, so that a later comparison knows which file it may replace.
DRAWN_BY = "coevo compare"
# A figure's opponent, scenario and metric.
Key = tuple[str, str, str]
# Left out of a name, one of these would have its effect credited to another setting.
_MAIN = ("env.name", "algo.name", "scale", "model")


@dataclass(frozen=True)
class Compared:
    """A run's settings by dotted key, with its `scale` and its defender's `model`, and the rows
    of that defender after co-evolution.
    """

    settings: Mapping[str, Any]
    rows: Sequence[Row]


@dataclass(frozen=True)
class Estimate:
    """The interval is over seeds. With one seed it is that run's own, over episodes."""

    value: float
    low: float
    high: float
    seeds: int


@dataclass(frozen=True)
class Groups:
    """`unnamed` are the settings that differ too, but that no group is named by."""

    runs: dict[str, list[Compared]]
    unnamed: list[str]


def group_runs(runs: Sequence[Compared]) -> Groups:
    """Named by each main setting that differs, and by as few others as tell the groups apart."""
    keys = {key for run in runs for key in run.settings} - {"seed"}
    # An old run may not have recorded its scale. The settings that follow from it still count.
    if not all(run.settings.get("scale") for run in runs):
        keys.discard("scale")

    def label(run: Compared, by: Sequence[str]) -> str:
        return " ".join(f"{key.removesuffix('.name')}={run.settings.get(key)}" for key in by)

    def count(by: Sequence[str]) -> int:
        return len({label(run, by) for run in runs})

    order = sorted(keys, key=lambda key: (not key.endswith(".name"), key.count("."), key))
    differing = [key for key in order if count([key]) > 1]
    named = [key for key in _MAIN if key in differing]
    for key in differing:
        if count([*named, key]) > count(named):
            named.append(key)
    groups: dict[str, list[Compared]] = {}
    for run in runs:
        groups.setdefault(label(run, named) or "all runs", []).append(run)
    return Groups(groups, [key for key in differing if key not in named])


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


def stacked(name: str) -> str:
    """A group's name, with a setting to a line."""
    return re.sub(r" (?=\S+=)", "\n", name)


def labels(key: Key) -> tuple[str, str, str]:
    """Its metric, opponent and scenario, in words."""
    opponent, scenario, metric = key
    return (
        terms.metric(metric).label,
        terms.opponent(opponent).label,
        terms.scenario(scenario).label,
    )


def draw_comparison(table: Mapping[str, Mapping[Key, Estimate]], keys: Sequence[Key]) -> bytes:
    """A PNG with a panel for each figure."""
    columns = min(3, len(keys))
    rows = -(-len(keys) // columns)
    names = list(map(stacked, table))
    lines = sum(name.count("\n") + 2 for name in names)
    size = (2.6 + 3.4 * columns, rows * (1 + 0.17 * lines))
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
    for key, axes in zip(keys, panels, strict=False):
        for place, figures in enumerate(table.values()):
            if found := figures.get(key):
                axes.hlines(place, found.low, found.high, color=f"C{place}")
                axes.plot(found.value, place, "o", color=f"C{place}")
        title = "{}\nopponent: {}; scenario: {}".format(*labels(key))
        axes.set_title(title, fontsize=9, parse_math=False)
        axes.set_yticks(range(len(table)), names, fontsize=8, parse_math=False)
        axes.set_ylim(len(table) - 0.5, -0.5)
        axes.grid(alpha=0.25, axis="x")
    for axes in panels[len(keys) :]:
        axes.set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=120, metadata={"Software": DRAWN_BY})
    return png.getvalue()
