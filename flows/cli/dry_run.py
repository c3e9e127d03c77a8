"""What a run would do, with no model, no tracker and no file."""

import sys
from collections.abc import Sequence

from coevo.core import Message, source_of
from coevo.measure.preview import preview
from coevo.runs.folder import check_folder
from coevo.runs.sources import check_source
from flows.cli.logfile import plain_console
from flows.cli.plan import Plan
from flows.cli.resuming import comparable
from flows.cli.terminal import Terminal


def show_dry_run(plan: Plan) -> None:
    check_folder(plan.run_dir, plan.config, comparable)
    check_source(plan.run_dir, source_of(plan.game))
    terminal = Terminal(plain_console(sys.stdout))
    terminal.plan(plan)
    seen = preview(plan.settings, plan.game)
    for role, turn in seen.turns.items():
        terminal.say(f"A prompt of the {role}", "bold")
        _show(terminal, turn.messages)
        for tool in turn.tools:
            terminal.say(f"Tool: {tool.signature()} {tool.description}")
        terminal.say(f"Legal moves: {turn.legal.describe()}\n")
    if seen.episode:
        terminal.say("A whole episode, as the scripts play it", "bold")
        _show(terminal, seen.episode)
        terminal.say()
    terminal.scores(seen.rows, "Scripted policies on validation")
    if not any(row.value for row in seen.rows if row.metric == "reward"):
        terminal.warn("Every episode earned 0. Unless a model earns more, nothing can be learned.")
    loaded = "only the game's target model" if plan.settings.env.target_model else "no model"
    terminal.say(f"\nDry run: {loaded} was loaded and nothing was trained.")


def _show(terminal: Terminal, messages: Sequence[Message]) -> None:
    for message in messages:
        lines = filter(None, (*map(str, message.calls), message.content))
        terminal.say(f"[{message.role}] " + "\n".join(lines))
