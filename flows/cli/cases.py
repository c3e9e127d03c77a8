"""From the settings of an audit of cases to what it runs, for the command and the API."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import PositiveFloat

from coevo.agents import Case
from coevo.agents.cases.objective import CaseObjective
from coevo.agents.cases.running import SECONDS, CaseDefender
from coevo.config.settings import StoredSettings
from coevo.core import Settings, UserError
from coevo.report.terms import counted
from flows.cli.auditing import AuditSettings, Request, composed_settings
from flows.cli.config import checked
from flows.cli.credentials import refuse_credentials
from flows.cli.keywords import as_words


class _Options(Settings):
    timeout: PositiveFloat = SECONDS


class _WithOptions(Settings):
    defender: _Options


def case_request(
    own: AuditSettings,
    cases: object,
    keys: Mapping[str, Any],
    name: str = "",
    *,
    words: Sequence[str] = (),
    values: Mapping[str, Any] = {},
) -> Request:
    """`keys` are those under `defender.`. The other settings come as `words` or as `values`."""
    listed: list[Any] = list(cases) if isinstance(cases, Iterable) else [cases]
    if not listed or any(not isinstance(case, Case) for case in listed):
        raise UserError("cases: give a list of one or more coevo.agents.Case")
    typed = [word.lstrip("+").partition("=")[0] for word in (*words, *as_words(values))]
    idle = [key for key in typed if not key.startswith("players.adversary")]
    if idle := idle + [key for key in ("learner", "split") if getattr(own, key)]:
        raise UserError(f"{idle[0]}: an audit of cases has no such setting; leave it out")
    # The roles, and the game of a run whose adversary may join in, are those of a suite.
    config = composed_settings(["env=agent", *words], values, {})
    refuse_credentials({"players": config.get("players")})
    settings = checked(StoredSettings, config)
    env = settings.env.model_copy(update={"name": "its own loop"})
    timeout = checked(_WithOptions, {"defender": keys}).defender.timeout
    about = name or f"an agent with {counted(len(listed), 'case')}"
    defender = CaseDefender(listed, about, own.concurrency, timeout)
    if "items" not in own.model_fields_set:
        own = own.model_copy(update={"items": len(listed)})
    objective_of = partial(CaseObjective, errors=defender.errors)
    settings = settings.model_copy(update={"env": env})
    return Request(own, settings, defender.game, defender, objective_of=objective_of)
