"""`audit` and `harden`: the commands `coevo audit` and `coevo coevolve`, for Python.

This is the one module of `coevo` that imports `flows`. It does so inside its functions, since that
loads Hydra and sets environment variables.
"""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevo.core.event_loop import outside_event_loop

if TYPE_CHECKING:
    from coevo.agents import Case, Suite
    from coevo.auditing.report import AuditReport
    from coevo.defenders.load import DefenderSource
    from coevo.runs.run import Run

# A file or a data set's name; a DataFrame or a Dataset; or dicts or (text, label) pairs.
Texts = str | Path | Iterable[Any]


def audit(
    defender: "DefenderSource | Sequence[Case]",
    *,
    texts: Texts | None = None,
    suite: "Suite | str | None" = None,
    **settings: Any,
) -> "AuditReport":
    """Search a guard or an agent for prompt injections that get past it. Nothing is trained.

        report = audit(my_scores, texts="texts.csv", budget=32)
        report = audit(Endpoint(url=URL, model=NAME), suite=suite)
        report = audit(cases, concurrency=8)

    `defender` is anything that `load_defender` takes: a function from texts to scores, a model's
    name, a run, an export, an `Endpoint` or a loaded defender. For an agent in its own loop, it is
    a list of `coevo.agents.Case`.

    A guard is audited on labelled `texts`: a file, a data set's name, a pandas DataFrame, a
    `datasets.Dataset`, or a list of dicts or of (text, label) pairs. An agent is audited on a
    `suite`: a `coevo.agents.Suite`, or its `module.name`. With neither, a run is audited in its own
    game, and any other defender as a guard on the built-in corpus.

    `settings` are those of `coevo audit --help`, such as `budget`, `items`, `seed`, `split`,
    `fail_above`, `replay`, `threshold`, `env`, `config_dir` and `**{"env.window": 32}`. Files are
    written only to `output`, if that is given. A mistake raises `coevo.UserError`; a gate that
    fails does not, and shows in the report's `passed`.
    """
    with _as_a_command():
        from flows.calls import audit_objects

        return audit_objects(defender, texts, suite, settings)


def harden(
    defender: "DefenderSource | None" = None,
    *,
    texts: Texts | None = None,
    suite: "Suite | str | None" = None,
    **settings: Any,
) -> "Run | None":
    """Train a guard on `texts`, or an agent on a `suite`, against an adversary that also learns.

        run = harden("me/my-guard", texts="texts.csv", seed=7)

    Training starts from `defender`: a model, an adapter, an export, a run or a loaded local
    defender, which is left unchanged. None is the game's default model. `texts` and `suite` are as
    for `audit`. Texts that are in memory are saved in the run's folder.

    `settings` are those of `coevo coevolve --help`, such as `scale="smoke"`, `rounds`, `run_dir`,
    `config_dir` and `**{"phases.grpo.lr": 1e-4}`. The `run_dir` of an earlier run resumes it.
    Returns the run; or None for `dry_run=True`, and on a machine that is not the first.
    """
    with _as_a_command():
        from flows.calls import harden_objects

        return harden_objects(defender, texts, suite, settings)


@contextmanager
def _as_a_command() -> Iterator[None]:
    """Set the process up as for a command, and afterwards put back what the caller had."""
    variables, path, root = dict(os.environ), list(sys.path), logging.getLogger()
    level, handlers = root.level, list(root.handlers)
    try:
        from flows import prepare_process

        prepare_process()
        with outside_event_loop():
            yield
    finally:
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables)
        sys.path[:] = path
        # Prefect configures the root logger when it is imported.
        root.setLevel(level)
        root.handlers[:] = handlers
