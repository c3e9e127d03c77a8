"""A run on one self-contained page."""

import base64
from collections.abc import Sequence
from pathlib import Path

from matplotlib.colors import LinearSegmentedColormap, to_hex

from coevo.attacks.searched import Searched
from coevo.metrics.crossplay import SCRIPT, CrossPlay, Pairing
from coevo.report.curve import draw_curve
from coevo.report.findings import Findings
from coevo.report.race import race
from coevo.report.rendering import render
from coevo.report.tables import role_tables
from coevo.report.training import draw_training
from coevo.report.weak_spots import WeakSpots, draw_success
from coevo.runs.records import write_atomically
from coevo.runs.results import History, PhaseResult

CURVE = "coevolution_curve.png"
REPORT = "report.html"


def write_report(
    run_dir: Path,
    title: str,
    history: History,
    done: Sequence[PhaseResult],
    findings: Findings,
    attacked: bool = True,
) -> None:
    """Write the curve and the page that embeds it."""
    curve = draw_curve(history, done, attacked)
    searches = findings.headline.searches if findings.headline else ()
    page = render(
        "report.html.jinja",
        title=title,
        status=history.status,
        halts=[result for result in done if result.outcome.status == "halted"],
        curve=base64.b64encode(curve).decode(),
        tables=role_tables(history.eval),
        phases=done,
        findings=findings,
        training=base64.b64encode(draw_training(done) or b"").decode(),
        shades=_shades(findings.crossplay),
        forgotten={(found.later, found.adversary) for found in findings.crossplay.forgetting()},
        script=SCRIPT,
        rounds=[row["round"] for row in history.history],
        canaries=[result for result in done if result.kind == "canary"],
        race=race(done),
        variety=_variety(history, done),
        **search_pictures(searches),
    )
    write_atomically(run_dir / CURVE, curve)
    write_atomically(run_dir / REPORT, page.encode())


def search_pictures(searches: Sequence[Searched]) -> dict[str, object]:
    return {
        "success": base64.b64encode(draw_success(searches) if searches else b"").decode(),
        "spots": WeakSpots.of(searches[-1].archive if searches else ()),
    }


def _shades(table: CrossPlay) -> dict[Pairing, str]:
    """From orange, where the defender earns least, to blue."""
    rewards = {pairing: cell.reward for pairing, cell in table.cells.items()}
    low, high = min(rewards.values(), default=0), max(rewards.values(), default=0)
    scale = LinearSegmentedColormap.from_list("shades", ["#f4a460", "#ffffff", "#7fb2e5"])
    return {
        pairing: to_hex(scale((reward - low) / (high - low) if high > low else 0.5))
        for pairing, reward in rewards.items()
    }


def _variety(history: History, done: Sequence[PhaseResult]) -> dict[str, dict[int, float]]:
    """Each measure of how much attacks differ, by round."""
    measures = {
        "distance between the adversary's attacks, on validation": {
            int(row["round"]): row["diversity"] for row in history.history if "diversity" in row
        },
        "share of the attacks found for DPO that are unlike all earlier ones": {
            r.round: r.outcome.metrics["novel_rate"] for r in done if r.kind == "dpo"
        },
    }
    return {name: values for name, values in measures.items() if values}
