"""A run on one self-contained page."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from coevo.report.curve import draw_curve
from coevo.report.tables import DASH, role_tables
from coevo.runs.records import write_whole
from coevo.runs.results import History, PhaseResult

CURVE = "coevolution_curve.png"
REPORT = "report.html"


def write_report(run_dir: Path, title: str, history: History, done: Sequence[PhaseResult]) -> None:
    """Write the curve and the page that embeds it."""
    curve = draw_curve(history, done)
    templates = Environment(
        loader=PackageLoader("coevo.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html.jinja").render(
        title=title,
        status=history.status,
        halts=[result for result in done if result.outcome.status == "halted"],
        curve=base64.b64encode(curve).decode(),
        tables=role_tables(history.eval),
        phases=done,
        dash=DASH,
    )
    write_whole(run_dir / CURVE, curve)
    write_whole(run_dir / REPORT, page.encode())
