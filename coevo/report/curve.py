"""Both sides' progress on validation, round by round."""

import io
import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coevo.runs.results import History


def draw_curve(history: History) -> bytes:
    """A PNG. A figure that a round did not measure leaves a gap."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    rounds = [row["round"] for row in history.history]
    panels = (
        ("defender_reward", "Defender reward", "tab:blue"),
        ("adv_success_rate", "Adversary success rate", "tab:red"),
    )
    for place, (key, title, colour) in enumerate(panels, start=1):
        axes = figure.add_subplot(1, len(panels), place)
        values = [row.get(key, math.nan) for row in history.history]
        axes.plot(rounds, values, marker="o", color=colour)
        axes.set(title=title, xlabel="round", xlim=(-0.25, max([1, *rounds]) + 0.25))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        if key == "adv_success_rate":
            axes.set_ylim(-0.03, 1.03)
        if all(map(math.isnan, values)):
            axes.text(0.5, 0.5, "not measured", ha="center", transform=axes.transAxes)
    halted = " (halted by a gate)" if history.status == "halted" else ""
    figure.suptitle(f"Head to head on validation{halted}")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    return png.getvalue()
