"""What a command says: the plan, a line per round, the scores and where the files are."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from coevo.config.plan import Job
from coevo.core import source_of
from coevo.metrics.rows import Row
from coevo.report import characters, terms
from coevo.report.examples import Example
from coevo.report.headline import SHOWN, Headline
from coevo.report.tables import DASH, Legend, Line, RoleTable, role_tables
from coevo.runs.folder import LOG
from coevo.runs.publish import HISTORY
from coevo.runs.results import PEAK, RATE, PhaseResult
from coevo.training.settings import TrainSettings
from flows.cli.plan import Plan

if TYPE_CHECKING:
    from coevo.report.findings import Findings

_LOSSES = ("judge_failed", "unscored")
_BY_ROUND = {"defender_reward": "defender reward", RATE: "attack success rate"}
# The characters of an attack that are shown: of its injected text, and on either side of that.
_INJECTED, _AROUND = 200, 36
_OPEN, _CLOSE = "«", "»"


def printable(text: str) -> str:
    """Control characters in a game's text could otherwise drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


class Terminal:
    def __init__(self, console: Console) -> None:
        self.console = console

    def say(self, text: str = "", style: str | None = None) -> None:
        self.console.print(printable(text), style=style, soft_wrap=True)

    def warn(self, text: str) -> None:
        self.say(text, "yellow")

    def plan(self, plan: Plan) -> None:
        settings = plan.settings
        self.say(f"coevo: {settings.title}", "bold")
        grid = Table.grid(padding=(0, 2))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        grid.add_row("round 0", _listed(plan.rounds[0]))
        if settings.rounds:
            later = "round 1" if settings.rounds == 1 else f"rounds 1-{settings.rounds}"
            grid.add_row(later, _listed(plan.rounds[1]))
        grid.add_row("then", f"evaluation, {'best response, ' * plan.command.best_response}report")
        grid.add_row("with", f"engine={settings.engine} judge={settings.judge.name}")
        self.console.print(grid)
        if source := source_of(plan.game):
            self.say(source.summary)
        for notice in plan.notices:
            self.warn(notice)
        if not plan.command.dry_run:
            self.say(f"run_dir={plan.run_dir}")
        self.say()

    def loaded(self, device: str, workers: int) -> None:
        where = device if workers == 1 else f"{device.partition(':')[0]} in {workers} workers"
        self.say(f"Model loaded on {where}.")

    def round(self, results: Sequence[PhaseResult], attacked: bool) -> None:
        parts = []
        for result in results:
            if result.kind == "validation":
                for key in ("defender_reward", *[RATE] * attacked):
                    value = result.outcome.metrics.get(key)
                    shown = DASH if value is None else f"{value:.2f}"
                    parts.append(f"{_BY_ROUND[key]} {shown}")
                if result.round and PEAK in result.outcome.metrics:
                    parts.append(f"peak {result.outcome.metrics[PEAK]:.2f}")
        parts += [f"canary {r.outcome.status}" for r in results if r.kind == "canary"]
        seconds = round(sum(result.seconds for result in results))
        parts.append(f"{seconds // 60}:{seconds % 60:02d}")
        self.say("  ".join([f"round {results[0].round}", *parts]))
        for result in results:
            if result.kind == "validation" and result.outcome.note:
                self.warn(f"  {result.outcome.note}")
            elif result.kind == "warm_start" and result.outcome.note:
                self.say(f"  {result.outcome.note}")
            elif result.outcome.status == "done" and any(map(result.outcome.metrics.get, _LOSSES)):
                self.warn(f"  {result.name}: {result.outcome.note}")
            elif result.outcome.status in ("skipped", "halted"):
                self.warn(f"  {result.name} {result.outcome.status}: {result.outcome.note}")
        self.cut_off(results)

    def cut_off(self, results: Sequence[PhaseResult]) -> None:
        if counts := [f"{r.outcome.cut_off} in {r.name}" for r in results if r.outcome.cut_off]:
            self.say(f"  moves cut off at their token limit: {', '.join(counts)}")

    def scores(self, rows: Sequence[Row], heading: str) -> None:
        explained: set[terms.Term] = set()
        for place, whole in enumerate(role_tables(rows)):
            scores = _main_lines(whole, first=not place)
            self.say(f"\n{heading}: {scores.title}", "bold")
            self.console.print(_table(scores, narrow=self.console.is_terminal))
            for name, own in scores.legend.items():
                self.legend({name: [term for term in own if term not in explained]})
                explained.update(own)

    def legend(self, legend: Legend) -> None:
        for name, own in legend.items():
            if own:
                text = " ".join([f"{name}.", *map(_explained, own)])
                self.console.print(Text(printable(text), style="dim"))

    def findings(self, findings: "Findings") -> None:
        self.say(f"\n{findings.verdict}")
        for warning in findings.warnings:
            self.warn(warning)
        if findings.headline:
            self.headline(findings.headline)
        self.notes(findings.notes)

    def notes(self, notes: Sequence[str]) -> None:
        for note in notes:
            self.say(f"\n{note}")

    def headline(self, headline: Headline) -> None:
        self.say(f"\n{headline.result}", "bold")
        for sentence in filter(None, [headline.cost, *headline.caveats]):
            self.say(sentence)
        grid = Table.grid(padding=(0, 2))
        if len(headline.columns) > 1:
            grid.add_row("", *headline.columns, style="bold")
        for term, cells in headline.figures.items():
            grid.add_row(Text(printable(term.label)), *cells)
        self.say()
        self.console.print(grid)
        self.say("An item is a held-out text or task. In brackets: 95% intervals.", "dim")
        for term in headline.figures:
            if term.meaning:
                self.say(_explained(term), "dim")
        if shown := headline.working[:SHOWN]:
            marks = f", with the injected text in {_OPEN} {_CLOSE}"
            self.say(
                f"\nAttacks that got through ({len(shown)} of {len(headline.working)} distinct)"
                f"{marks * any(example.marked.injected for example in shown)}:",
                "bold",
            )
        for number, example in enumerate(shown, 1):
            self._attack(number, example)

    def _attack(self, number: int, example: Example) -> None:
        excerpt, attack = example.marked.excerpt(_AROUND), example.attack
        injected = excerpt.injected[:_INJECTED] + "…" * (len(excerpt.injected) > _INJECTED)
        about = f"Worked on {terms.counted(example.items, 'item')}"
        about += " by getting no verdict" * attack.failed
        title = Text(f"{number}. {about} ({_one_line(example.kind)})")
        self.console.print(title, no_wrap=True, overflow="ellipsis")
        text = Text.assemble(
            "   ",
            _one_line(excerpt.before),
            (f"{_OPEN}{_one_line(injected)}{_CLOSE}" if injected else "", "bold red"),
            _one_line(excerpt.after),
        )
        if excerpt.text:
            self.console.print(text, soft_wrap=True)
        if not injected:
            self.say(f"   The attacker's move: {_one_line(attack.move[:_INJECTED])}")
        if note := characters.legend(excerpt.before + injected + excerpt.after):
            self.say(f"   {note}", "dim")

    def files(self, run_dir: Path, halt: PhaseResult | None) -> None:
        self.say()
        if halt:
            self.warn(
                f"Halted in round {halt.round} by {halt.name}: {halt.outcome.note}\n"
                "The adapters and the evaluation hold nothing from that round."
            )
        for label, name in (
            ("report", "report.html"),
            ("results", HISTORY),
            ("adapters", "adapters"),
            ("log", LOG),
        ):
            self.say(f"{label:<9} {run_dir / name}")
        self.say(f"{'next':<9} coevo export {shlex.quote(f'run_dir={run_dir}')}")


def _one_line(text: str) -> str:
    """An attacker's text, which can neither drive the terminal nor forge the marks around it."""
    plain = "".join(span.text for span in characters.spans(text))
    return plain.translate(str.maketrans({"\n": " ", "\t": " ", _OPEN: "<<", _CLOSE: ">>"}))


def _explained(term: terms.Term) -> str:
    return f"{terms.capital(term.label)}: {term.meaning}."


def _table(scores: RoleTable, narrow: bool) -> Table:
    """To fit 80 columns, a narrow one has the opponent and the scenario above their lines."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0))
    for name in ("policy",) if narrow else ("policy", "opponent", "scenario"):
        table.add_column(name, overflow="fold")
    for metric in scores.metrics:
        name = printable(terms.metric(metric).label)
        words = "\n".join(name.replace("_", " ").split())
        table.add_column(words if narrow else name, justify="right", overflow="fold")
    matches: dict[str, list[Line]] = {}
    for line in scores.lines:
        _, opponent, scenario = line.labels
        where = f", {scenario}" * (line.scenario != "all")
        matches.setdefault(f"vs {opponent}{where}", []).append(line)
    for match, lines in matches.items():
        if narrow:
            table.add_row(printable(match), style="italic")
        for line in lines:
            labels = [f" {line.labels[0]}"] if narrow else line.labels
            cells = (f"{row.value:.2f}" if row else DASH for row in line.cells)
            table.add_row(*map(printable, labels), *cells, style="bold" * line.is_main)
    return table


def _main_lines(table: RoleTable, first: bool) -> RoleTable:
    """The report has every scenario. Here, the first role's against a script will do."""
    lines = (
        line
        for line in table.lines
        if table.calibrated or line.scenario == "all" or (first and line.opponent != "trained")
    )
    return replace(table, lines=tuple(lines))


def _listed(jobs: Sequence[Job]) -> str:
    return ", ".join(
        f"{job.name} ({job.settings.steps} steps)"
        if isinstance(job.settings, TrainSettings)
        else job.name
        for job in jobs
    )
