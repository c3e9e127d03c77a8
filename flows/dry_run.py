"""What a run would do, with no model, no tracker and no file."""

import sys

from coevo.core import source_of
from coevo.phases.preview import preview
from coevo.runs.folder import check_folder
from coevo.runs.sources import check_source
from flows.config import Request, comparable
from flows.logfile import plain_console
from flows.terminal import Terminal


def show_dry_run(request: Request) -> None:
    check_folder(request.run_dir, request.config, comparable)
    check_source(request.run_dir, source_of(request.game))
    terminal = Terminal(plain_console(sys.stdout))
    terminal.plan(request)
    seen = preview(request.settings, request.game)
    for role, turn in seen.turns.items():
        terminal.say(f"A prompt of the {role}", "bold")
        for message in turn.messages:
            terminal.say(f"[{message.role}] {message.content}")
        terminal.say(f"Legal moves: {turn.legal.describe()}\n")
    terminal.scores(seen.rows, "Scripted policies on validation")
    loaded = "only the game's target model" if request.settings.env.target_model else "no model"
    terminal.say(f"\nDry run: {loaded} was loaded and nothing was trained.")
