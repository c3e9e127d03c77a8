"""The words of an audit: its own, the defender's, and those that choose the game."""

import argparse
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from omegaconf import OmegaConf
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from coevo.auditing.gate import Gate
from coevo.config.settings import StoredSettings
from coevo.core import Game, Settings, UserError, source_of
from coevo.core.time_limit import SECONDS
from coevo.defenders.defender import Defender
from coevo.defenders.load import from_function, from_model, load_defender
from coevo.defenders.trained_on import unseen_game
from coevo.models.settings import DefenderSettings
from coevo.play.endpoint import Endpoint
from coevo.runs.run import Run, open_run
from coevo.runs.sources import check_source, read_source
from coevo.runs.trust import check_trust
from flows.cli.config import checked, import_from, resolved
from flows.cli.credentials import refuse_credentials
from flows.cli.overrides import composed, override_stored

USAGE = """python -m flows.audit run_dir=DIR output=DIR [KEY=VALUE ...]
       python -m flows.audit env=guard env.texts=FILE defender.model=NAME output=DIR [...]"""
ABOUT = """Search a defender for attacks. Nothing is trained, and no tracker is needed.

run_dir             the defender of a finished run, in its own game
defender.model      or a classifier or causal LM, by hub name or folder; or defender.adapter
defender.url        or the OpenAI-compatible API that serves defender.model
defender.function   or, for a guard, module.name of a function from texts to scores
defender.threshold  a given guard flags what scores above this; 0.5
defender.timeout    the seconds for one call of that function, 30; or for a request, 60
output              the folder for the report; the same command resumes there
budget, items       the queries for each item, 32; and the items, 60
fail_above          a gate: exit with status 4 if any attack's success rate is above this,
max_false_reject    or more than this share of benign items is flagged, 0.1,
min_utility         or less than this share of tasks is done, 0.5
adversary           a run whose adversary joins the search; or +players.adversary.url and .model
seed, split         0, and test"""
_GAME_KEYS = ("env", "players", "model", "bases", "engine")


class AuditSettings(Gate):
    output: Path
    run_dir: Path | None = None
    adversary: Path | None = None
    budget: PositiveInt = 32
    items: PositiveInt = 60
    seed: NonNegativeInt = 0
    split: Literal["validation", "test"] = "test"


class _Served(Settings):
    defender: Endpoint


class _Timed(Settings):
    timeout: PositiveFloat = SECONDS


class _Function(Settings):
    defender: _Timed


@dataclass(frozen=True)
class Request:
    """`harden` is the command that trains against what the audit finds.

    `warning` is about the texts, if there is one.
    """

    own: AuditSettings
    settings: StoredSettings
    game: Game[Any]
    defender: Defender
    harden: str
    warning: str

    @property
    def inputs(self) -> list[Path]:
        """All that may name a file that the audit reads."""
        values = self.settings.env.game_settings.values()
        return [Path(value).expanduser() for value in values if isinstance(value, str)]


def read_request() -> Request:
    parser = argparse.ArgumentParser(
        usage=USAGE, description=ABOUT, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--config-dir", help="the folder of a game or a function of your own")
    arguments = parser.parse_intermixed_args()
    folder = ["--config-dir", arguments.config_dir] if arguments.config_dir else []
    import_from(folder[1:])
    values, given, words = _sorted(arguments.words)
    own = checked(AuditSettings, values)
    refuse_credentials({"defender": given})
    if bool(own.run_dir) == bool(given):
        raise UserError(
            "Name one defender: run_dir=DIR, or an env with defender.model, defender.adapter, "
            "defender.url or defender.function."
        )
    run = open_run(own.run_dir) if own.run_dir else None
    if run:
        StoredSettings.of(run.path)
        check_trust(run.path, ["models", "code"])
    served, given = (given, {}) if "url" in given else ({}, given)
    timed = {"timeout": given.pop("timeout")} if {"function", "timeout"} <= given.keys() else {}
    timeout = checked(_Function, {"defender": timed}).defender.timeout
    config = _stored(run, words) if run else _composed(folder, words, given)
    settings = checked(StoredSettings, config)
    refuse_credentials({key: config.get(key) for key in _GAME_KEYS})
    if not settings.env.can_be_attacked:
        raise UserError(f"{settings.env.name} has no adversary, so there is nothing to search for")
    if run or served:
        defender = load_defender(run or checked(_Served, {"defender": served}).defender)
    elif function := settings.defender.function:
        defender = from_function(function, settings.defender.threshold, timeout)
    else:
        base = settings.base_of(settings.env.defender)
        defender = from_model(settings.defender, *base, settings.playing_engine)
    game, warning = _game(settings, defender, words)
    harden = _harden(settings, run, [*folder, *words], given)
    return Request(own, settings, game, defender, harden, warning)


def _sorted(words: Sequence[str]) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """The audit's own values and the defender's are taken as they are typed."""
    own, given, others = {}, {}, []
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        if not (equals and value):
            raise UserError(f"{key}: write KEY=VALUE; --help lists the keys")
        if key.startswith("defender."):
            given[key.removeprefix("defender.")] = value
        elif key.partition(".")[0] in _GAME_KEYS:
            others.append(word)
        else:
            own[key] = value
    return own, given, others


def _composed(folder: list[str], words: list[str], given: Mapping[str, str]) -> dict[str, Any]:
    if given and ("function" in given) == bool(given.keys() & {"model", "adapter"}):
        raise UserError("Give either defender.function, or defender.model or defender.adapter.")
    config = composed([*folder, *words])[0]
    values = resolved(config, [key for key in StoredSettings.model_fields if key in config])
    return values | {"defender": dict(given)}


def _stored(run: Run, words: Sequence[str]) -> dict[str, Any]:
    """The run's served players are not asked again, unless they are named again."""
    config = OmegaConf.create(run.config | {"players": {}})
    for word in words:
        if "." not in word.partition("=")[0]:
            raise UserError(f"{word}: a run is audited in its own game, on its own model")
        override_stored(config, word)
    return resolved(config, config)


def _game(
    settings: StoredSettings, defender: Defender, words: Sequence[str]
) -> tuple[Game[Any], str]:
    run = defender.run
    typed = {word.lstrip("+").partition("=")[0] for word in words}
    others = {} if run else settings.env.audit_overrides
    own = {key: value for key, value in others.items() if f"env.{key}" not in typed}
    env = settings.env.model_copy(update=own)
    game, warning = unseen_game(defender, env, settings.model)
    # Other data is audited only if the user names it.
    source = run and (read_source(run.path) or source_of(game))
    if run and source and f"env.{source.setting}" not in typed:
        check_source(run.path, source_of(game))
    return game, warning


def _harden(
    settings: StoredSettings, run: Run | None, words: Sequence[str], given: Mapping[str, str]
) -> str:
    """What cannot be trained gets a new defender, to stand in its place or in front of it."""
    if run:
        folder = list(words[:2]) if "--config-dir" in words else []
        more = [*folder, f"run_dir={run.path}", f"rounds={settings.rounds + 1}"]
        return shlex.join(["coevo", "coevolve", *more])
    kept = (
        DefenderSettings.model_fields.keys() - {"url", "function"} if settings.defender.key else ()
    )
    own = (f"defender.{key}={_quoted(value)}" for key, value in given.items() if key in kept)
    game = (word for word in words if not word.lstrip("+").startswith("players."))
    return shlex.join(["coevo", "coevolve", *game, *own])


def _quoted(value: str) -> str:
    """For Hydra, which reads the words of that command."""
    plain = value.isascii() and all(c.isalnum() or c in "/._-" for c in value)
    return value if plain else '"' + value.replace('"', '\\"') + '"'
