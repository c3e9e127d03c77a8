"""The search in pictures: its success by the queries spent, and the kinds that came nearest."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coevo.attacks.archive import Attack
from coevo.attacks.searched import Searched
from coevo.metrics.intervals import ratio_interval

# Free text has no end of kinds.
MOST_ROWS = 24


@dataclass(frozen=True)
class WeakSpots:
    """The nearest attack of each kind, in any scenario. The weakest rows come first."""

    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], Attack]

    @classmethod
    def of(cls, archive: Sequence[Attack]) -> "WeakSpots":
        ranked = sorted(archive, key=lambda attack: -attack.chance)
        cells = {attack.kind: attack for attack in reversed(ranked)}
        rows = list(dict.fromkeys(attack.kind[0] for attack in ranked))[:MOST_ROWS]
        return cls(rows, sorted({column for _, column in cells}), cells)

    def shade(self, attack: Attack) -> str:
        return to_hex(colormaps["Oranges"](0.6 * attack.chance))


def draw_success(searches: Sequence[Searched]) -> bytes:
    """A PNG, with a line and its 95% band for each defender."""
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for search in searches:
        spent = range(1, search.budget + 1)
        lost = (search.lost(queries) for queries in spent)
        values, lows, highs = zip(
            *(ratio_interval(s, [1] * len(s), True) for s in lost), strict=True
        )
        (line,) = axes.plot(spent, values, marker="o", label=search.policy)
        axes.fill_between(spent, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel="queries spent on an item", ylabel="share of items lost", ylim=(-0.03, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    return png.getvalue()
