"""An audit or a run as a fragment of HTML, which styles nothing outside itself."""

from typing import TYPE_CHECKING

from coevo.config.settings import StoredSettings
from coevo.report.findings import verdict
from coevo.report.headline import headline_of
from coevo.report.rendering import render
from coevo.runs.run import Run

if TYPE_CHECKING:
    from coevo.auditing.results import Summary


def audit_html(summary: "Summary") -> str:
    return render(
        "notebook.html.jinja",
        title=summary.title,
        first=summary.headline,
        gate=summary.gate,
        warnings=summary.warnings,
        notes=[],
    )


def run_html(run: Run) -> str:
    settings, history = StoredSettings.of(run.path), run.results
    role, success = settings.env.defender, settings.env.success_metric
    first = headline_of(run, settings.env)
    halted = "A gate halted the run. Nothing of the round that it halted is in these results."
    notes = [run.shipped, f"The full report is in {run.path}."]
    return render(
        "notebook.html.jinja",
        title=settings.title,
        first=first,
        gate=None,
        warnings=[halted] * (history.status == "halted"),
        notes=notes if first else [verdict(history.eval, role, success), *notes],
    )
