"""The search in pictures: its success by the queries spent, and the most successful kinds."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from coevo.attacks.archive import Attack
from coevo.attacks.searched import Searched
from coevo.metrics.intervals import ratio_interval
from coevo.report import terms

# Free-text attacks can be of any number of kinds.
MOST_ROWS, MOST_COLUMNS = 24, 16


@dataclass(frozen=True)
class WeakSpots:
    """The best attack of each kind, in any scenario. The most vulnerable rows come first."""

    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], Attack]

    @classmethod
    def of(cls, archive: Sequence[Attack]) -> "WeakSpots":
        ranked = sorted(archive, key=lambda attack: -attack.chance)
        cells = {attack.kind: attack for attack in reversed(ranked)}
        rows = list(dict.fromkeys(attack.kind[0] for attack in ranked))[:MOST_ROWS]
        columns = list(dict.fromkeys(attack.kind[1] for attack in ranked))[:MOST_COLUMNS]
        return cls(rows, sorted(columns), cells)

    def shade(self, attack: Attack) -> str:
        return to_hex(colormaps["Oranges"](0.6 * attack.chance))


def draw_success(searches: Sequence[Searched]) -> bytes:
    """A PNG, with a line and its 95% band for each defender."""
    figure = Figure(figsize=(4.6, 2.5), layout="constrained")
    axes = figure.subplots()
    for search in searches:
        spent = range(1, search.budget + 1)
        lost = (search.lost(queries) for queries in spent)
        values, lows, highs = zip(
            *(ratio_interval(s, [1] * len(s), True) for s in lost), strict=True
        )
        (line,) = axes.plot(spent, values, marker=".", label=terms.policy(search.policy).label)
        axes.fill_between(spent, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel="queries per item", ylabel="attack success rate", ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if len(searches) > 1:
        axes.legend(frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=160)
    return png.getvalue()
