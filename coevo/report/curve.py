"""Every side's progress: round by round on validation, and step by step in training."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coevo.runs.results import PEAK, RATE, History, PhaseResult


def draw_curve(history: History, done: Sequence[PhaseResult] = (), attacked: bool = True) -> bytes:
    """A PNG."""
    png = io.BytesIO()
    curve_figure(history, done, attacked).savefig(png, format="png", dpi=130)
    return png.getvalue()


def curve_figure(history: History, done: Sequence[PhaseResult], attacked: bool = True) -> Figure:
    """What a round did not measure leaves a gap. A game without an adversary shows none."""
    roles = dict.fromkeys(result.role for result in done if result.role)
    colours = {role: f"C{index}" for index, role in enumerate(roles)}
    trained = [result for result in done if result.kind == "grpo"]
    figure = Figure(figsize=(9, 6.4 if trained else 3.4), layout="constrained")
    layout: Any = [["reward", "success" if attacked else "reward"], ["steps", "steps"]][
        : 1 + bool(trained)
    ]
    panels = figure.subplot_mosaic(layout)

    for role, colour in (colours or {"defender": "C0"}).items():
        _by_round(panels["reward"], history, f"{role}_reward", colour, role)
    panels["reward"].set_title("Mean episode reward")
    panels["reward"].legend(frameon=False)
    if attacked:
        _race(panels["success"], history)
    if trained:
        _by_step(panels["steps"], trained, colours)
    for axes in panels.values():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        if all(np.isnan(line.get_ydata()).all() for line in axes.lines):
            axes.text(0.5, 0.5, "not measured", ha="center", transform=axes.transAxes)
    halted = " (halted by a gate)" if history.status == "halted" else ""
    figure.suptitle(f"Each round, on the validation split{halted}")
    return figure


def _by_round(axes: Axes, history: History, key: str, colour: str, label: str = "") -> None:
    rounds = [row["round"] for row in history.history]
    values = [row.get(key, math.nan) for row in history.history]
    axes.plot(rounds, values, marker="o", color=colour, label=label)
    axes.set(xlabel="round", xlim=(-0.25, max([1, *rounds]) + 0.25))


def _race(axes: Axes, history: History) -> None:
    """Within a round, the adversary's peak stands before the rate that the round ends with."""
    peaks = {r["round"]: r[PEAK] for r in history.history if r["round"] and PEAK in r}
    _by_round(axes, history, RATE, "C0" if peaks else "tab:red", "after the defender's answer")
    axes.set(title="Attack success rate of the adversary", ylim=(-0.03, 1.03))
    if not peaks:
        return
    early = {number - 0.5: peak for number, peak in peaks.items()}
    ends = {row["round"]: row.get(RATE, math.nan) for row in history.history}
    axes.lines[0].set_linestyle("none")
    axes.plot(*zip(*sorted((early | ends).items()), strict=True), color="0.6", zorder=1)
    axes.plot([*early], [*early.values()], "^", color="tab:red", label="right after it has learned")
    axes.legend(frameon=False, reverse=True)


def _by_step(axes: Axes, trained: Sequence[PhaseResult], colours: Mapping[str, str]) -> None:
    """The GRPO phases end to end, in the order that they ran."""
    start, labelled = 0, set()
    for result in trained:
        steps = result.steps()
        rewards = [step.metrics.get("reward", math.nan) for step in steps]
        label = "" if result.role in labelled else result.role
        places = [start + step.step for step in steps]
        axes.plot(places, rewards, marker=".", color=colours[result.role], label=label)
        labelled.add(result.role)
        start += len(steps)
    axes.set(title="Mean reward of a move during training", xlabel="GRPO step")
    axes.legend(frameon=False)
