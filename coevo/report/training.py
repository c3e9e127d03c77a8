"""Each kind of phase, step by step."""

import io
from collections.abc import Sequence

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coevo.runs.results import PhaseResult

METRICS = ("reward", "loss", "kl", "entropy")


def draw_training(done: Sequence[PhaseResult]) -> bytes | None:
    """A PNG with a row for each phase that trains, and a line for each of its rounds."""
    series = [(result, steps) for result in done if (steps := result.steps())]
    names = list(dict.fromkeys(result.name for result, _ in series))
    if not names:
        return None
    last = max(1, *(result.round for result, _ in series))
    figure = Figure(figsize=(11, 0.5 + 1.7 * len(names)), layout="constrained")
    for name, row in zip(names, figure.subplots(len(names), 4, squeeze=False), strict=True):
        for metric, axes in zip(METRICS, row, strict=True):
            for result, steps in series:
                points = {s.step: s.metrics[metric] for s in steps if metric in s.metrics}
                if result.name == name and points:
                    colour = colormaps["viridis"](0.85 * result.round / last)
                    axes.plot(list(points), list(points.values()), marker=".", color=colour)
            axes.set_title(f"{name}: {metric}", fontsize=9, parse_math=False)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_visible(bool(axes.lines))
    figure.supxlabel("Step. Early rounds are dark, and later ones light.", fontsize=9)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
