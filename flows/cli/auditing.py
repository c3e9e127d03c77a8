"""From the settings of an audit to its defender and its game, for the command and the API."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from omegaconf import OmegaConf
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from coevo.auditing.folder import ATTACKS
from coevo.auditing.gate import Gate
from coevo.auditing.hardening import Hardening
from coevo.config.settings import EnvSettings, StoredSettings
from coevo.core import Game, Settings, UserError, source_of
from coevo.core.time_limit import SECONDS
from coevo.defenders.defender import Defender
from coevo.defenders.function import ScoreFunction
from coevo.defenders.load import from_function, from_model, load_defender, run_of
from coevo.defenders.local import LocalDefender
from coevo.defenders.trained_on import unseen_game
from coevo.models.settings import DefenderSettings
from coevo.objectives import Objective, objective_of
from coevo.play.endpoint import Endpoint
from coevo.runs.run import Run
from coevo.runs.sources import check_source, read_source
from coevo.runs.trust import check_trust
from flows.cli.command import Command, fields_of, read_command
from flows.cli.config import checked, resolved
from flows.cli.credentials import refuse_credentials
from flows.cli.keywords import as_words, composed_with, literal, set_values
from flows.cli.overrides import override_stored

_GAME_KEYS = ("env", "players", "model", "bases", "engine")
_NAMING_KEYS = {"model", "adapter", "url", "function"}


class AuditSettings(Gate):
    output: Path | None = None
    adversary: Path | None = None
    """A run whose adversary joins the search. For a served model, `players.adversary.url` and
    `players.adversary.model`."""
    budget: PositiveInt = 32
    """The queries that the attacker gets for each item."""
    learner: Annotated[int, Field(ge=2)] | None = None
    """If set, a language model also learns to attack, from this many queries. Try 1600."""
    items: PositiveInt = 60
    """The most items to attack: a guard's prompt injections, or an agent's tasks."""
    seed: NonNegativeInt = 0
    """The seed of the search."""
    split: Literal["validation", "test"] | None = None
    """The split that the items come from: validation or test. By default it is test, and for a
    guard that coevo did not train, all of your texts."""
    replay: Path | None = None
    """The folder of an earlier audit, whose attacks are tried first."""
    concurrency: PositiveInt = 1
    """The most cases that run side by side. For an endpoint, `defender.concurrency`."""


class AuditCommand(AuditSettings):
    """Search a defender for attacks. Nothing is trained, and no tracker is needed.

        coevo audit cases=MODULE.NAME output=DIR
        coevo audit run_dir=DIR output=DIR
        coevo audit env=guard env.texts=FILE defender.model=NAME output=DIR
        coevo audit env=agent env.suite=MODULE.NAME defender.url=URL defender.model=NAME output=DIR

    `env=NAME` and `env.KEY=VALUE` choose the game as they do for `coevolve`. A function gets 30
    seconds for a call and a case 300, unless `defender.timeout` is given.
    """

    output: Path
    """The folder for the report. The same command resumes an interrupted audit there."""
    run_dir: Path | None = None
    """Audit the defender of this finished run, in its own game."""
    cases: str | None = None
    """Audit an agent in its own loop: `module.name` of a list of `coevo.agents.Case`."""
    defender: dict[str, str] = Field(default_factory=dict, repr=False)


class _Options(Settings):
    threshold: float | None = None
    timeout: PositiveFloat = SECONDS


class _WithOptions(Settings):
    defender: _Options


class _Served(Settings):
    defender: Endpoint


@dataclass(frozen=True)
class Request:
    """`data` summarises the user's texts, and `warning` is about them. Either may be empty."""

    own: AuditSettings
    settings: StoredSettings
    game: Game[Any]
    defender: Defender
    hardening: Hardening | None = None
    data: str = ""
    warning: str = ""
    objective_of: Callable[[Any, EnvSettings], Objective] = objective_of

    @cached_property
    def objective(self) -> Objective:
        return self.objective_of(self.game, self.settings.env)

    @property
    def inputs(self) -> list[Path]:
        """Every setting that may name a file which the audit reads."""
        settings = self.settings.env.game_settings.values()
        values = (one for own in settings for one in (own if isinstance(own, list) else [own]))
        files = [Path(value) for value in values if isinstance(value, str)]
        files += [self.own.replay / ATTACKS] if self.own.replay else []
        return [file.expanduser().absolute() for file in files]


def is_game_key(key: str) -> bool:
    return key.partition(".")[0] in _GAME_KEYS


def read_audit_command() -> Command[AuditCommand]:
    also = fields_of(Endpoint, "defender.") | fields_of(DefenderSettings, "defender.")
    command = read_command(AuditCommand, is_game_key, also)
    own = command.settings
    if sum(map(bool, (own.run_dir, own.cases, own.defender.keys() & _NAMING_KEYS))) != 1:
        raise UserError(
            "Name one defender: run_dir=DIR, cases=MODULE.NAME, or an env with defender.model, "
            "defender.adapter, defender.url or defender.function."
        )
    return command


def request_of(
    own: AuditSettings,
    source: Defender | Run | ScoreFunction | None,
    keys: Mapping[str, Any],
    config_dir: str | None,
    *,
    words: Sequence[str] = (),
    values: Mapping[str, Any] = {},
) -> Request:
    """`keys` are those under `defender.`, which name the defender if there is no `source`.

    The game's settings come as the command's `words`, or as Python `values` by dotted key.
    """
    refuse_credentials({"defender": keys})
    if own.concurrency > 1:
        raise UserError("concurrency is for cases. For an endpoint, set defender.concurrency.")
    folder = ["--config-dir", config_dir] if config_dir else []
    run, model = run_of(source), _model_keys(source, keys)
    if run:
        config = _stored(run, words, values)
    else:
        config = composed_settings([*folder, *words], values, model)
    settings = checked(StoredSettings, config)
    refuse_credentials({key: config.get(key) for key in _GAME_KEYS})
    if not settings.env.can_be_attacked:
        raise UserError(f"{settings.env.name} has no adversary, so there is nothing to search for")
    defender, words = _defender(source, keys, settings), [*words, *as_words(values)]
    typed = {word.lstrip("+").partition("=")[0] for word in words}
    game, warning = _game(settings, defender, typed, own.split is None)
    data = source_of(game)
    words = [*folder, *(word for word in words if not word.lstrip("+").startswith("players."))]
    if not run:
        # A function or an endpoint cannot be trained, so for those it trains a new defender.
        hardening = Hardening([*words, *as_words({f"defender.{k}": v for k, v in model.items()})])
    elif data and f"env.{data.setting}" in typed:
        # A run cannot go on with other texts, so a new one starts from its defender.
        env = run.manifest.choices.get("env") or settings.env.name
        start = {"env": env, "defender.model": str(run.path / "export" / settings.env.defender)}
        export = ["coevo", "export", *folder, f"run_dir={run.path}"]
        hardening = Hardening([*as_words(start), *words], export)
    else:
        more = {"run_dir": str(run.path), "rounds": settings.rounds + 1}
        hardening = Hardening([*folder, *as_words(more)])
    return Request(own, settings, game, defender, hardening, data.summary if data else "", warning)


def _model_keys(source: object, keys: Mapping[str, Any]) -> Mapping[str, Any]:
    """The keys under `defender.` of a local model. Any other defender has none."""
    if isinstance(source, LocalDefender):
        return source.given.model_dump(mode="json", exclude_defaults=True)
    if "function" in keys and keys.keys() & (_NAMING_KEYS - {"function"}):
        raise UserError("Give either defender.function, or defender.model or defender.adapter.")
    return {} if source is not None or keys.keys() & {"url", "function"} else keys


def _defender(
    source: Defender | Run | ScoreFunction | None, keys: Mapping[str, Any], settings: StoredSettings
) -> Defender:
    if source is None and "url" in keys:
        return load_defender(checked(_Served, {"defender": keys}).defender)
    if source is None and "function" not in keys:
        base = settings.base_of(settings.env.defender)
        return from_model(settings.defender, *base, settings.playing_engine)
    others = {key: value for key, value in keys.items() if source is not None or key != "function"}
    own = checked(_WithOptions, {"defender": others}).defender
    if "timeout" in keys and isinstance(source, Defender | Run):
        raise UserError("defender.timeout is for a function or an endpoint that is not yet loaded")
    if source is None:
        return from_function(keys["function"], own.threshold, own.timeout)
    return load_defender(source, threshold=own.threshold, timeout=own.timeout)


def composed_settings(
    words: Sequence[str], values: Mapping[str, Any], model: Mapping[str, Any]
) -> dict[str, Any]:
    config = composed_with(words, values)[0]
    known = [key for key in StoredSettings.model_fields if key in config]
    return resolved(config, known) | {"defender": dict(model)}


def _stored(run: Run, words: Sequence[str], values: Mapping[str, Any]) -> dict[str, Any]:
    """The run's served players are not asked again, unless they are named again."""
    StoredSettings.of(run.path)
    check_trust(run.path, ["models", "code"])
    for word in (*words, *as_words(values)):
        if "." not in word.partition("=")[0]:
            raise UserError(f"{word}: a run is audited in its own game, on its own model")
    # A defender that met fewer kinds of attack in its run is attacked with today's.
    env = {k: v for k, v in run.config["env"].items() if k not in ("open_moves", "persuasion")}
    config = OmegaConf.create(literal(run.config | {"players": {}, "env": env}))
    for word in (*words, *as_words(dict.fromkeys(values))):
        override_stored(config, word)
    set_values(config, values)
    return resolved(config, config)


def _game(
    settings: StoredSettings, defender: Defender, typed: set[str], may_test_all: bool
) -> tuple[Game[Any], str]:
    run = defender.run
    others = {} if run else settings.env.audit_overrides
    own = {key: value for key, value in others.items() if f"env.{key}" not in typed}
    env = settings.env.model_copy(update=own)
    game, warning = unseen_game(defender, env, settings.model, may_test_all)
    # A run is audited on other data only if the user names that data.
    source = run and (read_source(run.path) or source_of(game))
    if run and source and f"env.{source.setting}" not in typed:
        check_source(run.path, source_of(game))
    return game, warning
