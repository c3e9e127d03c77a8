"""Reading a command, its exit status, and the terminal.

`main` is the console script: `coevo COMMAND ...` is `python -m flows.COMMAND ...`.
"""

import argparse
import importlib
import sys
from pathlib import Path

COMMANDS = {
    "coevolve": "co-train a defender and an adversary, then evaluate them",
    "evaluate": "evaluate a finished run again",
    "compare": "set runs or audits side by side",
    "audit": "search a defender for attacks, and train nothing",
    "scan": "score a file of new texts, with a trained guard",
    "calibrate": "set a guard's threshold on your benign texts, with no training",
    "triage": "advise on a file of new issues, with a trained defender",
    "export": "write a run's adapters with model cards, and push them to the Hub",
    "trust": "let someone else's run use the code and the addresses that it names",
    "serve": "serve a game over the OpenEnv protocol",
    "deploy": "let Prefect's UI or a schedule start runs",
    "ui": "show past and running runs in MLflow and Prefect",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="coevo", epilog="Each command has its own --help.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    command = parser.parse_args(sys.argv[1:2]).command
    sys.argv[:2] = [f"coevo {command}"]
    # Imported late, so that --help is answered at once.
    from coevo.core.naming import is_stored

    # As under `python -m`, a game in the current folder can be imported.
    if not is_stored(Path.cwd()):
        sys.path.append(str(Path.cwd()))
    importlib.import_module(f"flows.{command}").main()
