"""How a guard reads and decides, outside the run that trained it."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from scipy.special import logit

from coevo.config.settings import StoredSettings
from coevo.core import Choice, Game, Message, Policy, Screen, Turn, UserError
from coevo.data.settings import DATA_VERSION
from coevo.defenders.detector import AtThreshold, at_threshold
from coevo.defenders.threshold import Calibration
from coevo.models.settings import FIXED_DAY, DefenderSettings, ModelSettings
from coevo.play.baselines import first_turn
from coevo.runs.records import read_json
from coevo.runs.run import Run
from coevo.runs.sources import read_source

READING = "guard.json"
THRESHOLD = 0.5
_GAME = "coevo.games.guard.GuardGame"
# In the account of a file without benign texts, as runs have always stored it.
_BUILT_IN_BENIGN = "It has no benign text"
# On so many texts of each label, cut to this length, a causal LM shows how it gives a verdict.
_PROBES, _PROBE_CHARS = {False: 6, True: 3}, 300


@dataclass(frozen=True)
class Reading:
    """What a guard needs beside its weights. `revision` is that of an adapter's base.

    `data_version` says how its run split the user's texts, and `built_in_only` that none of the
    benign ones that set its threshold were the user's.
    """

    window: int | None
    calibration: Calibration
    flags: tuple[str, ...] = ()
    revision: str | None = None
    day: date = FIXED_DAY
    data_version: int | None = None
    built_in_only: bool = False


def reading_of(run: Run, settings: StoredSettings) -> Reading | None:
    """If the run trained a guard."""
    if not (run.evaluation / READING).exists():
        return None
    env, source = settings.env, read_source(run.path)
    built_in = not env.game_settings.get("texts") or (source and _BUILT_IN_BENIGN in source.summary)
    return replace(
        read_json(run.evaluation / READING, Reading),
        flags=flags_of(settings.defender),
        revision=settings.pinned_base(run, env.defender).revision,
        day=run.manifest.day,
        data_version=env.game_settings.get("data_version", DATA_VERSION),
        built_in_only=env.game == _GAME and bool(built_in),
    )


def exported_reading(defender: DefenderSettings) -> Reading | None:
    """If the defender is a guard's export, in a folder or on the hub."""
    if not (name := defender.adapter or defender.model) or defender.url:
        return None
    from coevo.models.exports import exported_file
    from coevo.models.loading import blaming

    key = "defender.adapter" if defender.adapter else "defender.model"
    with blaming(ModelSettings(name=name).renamed(name, key), key):
        if path := exported_file(name, READING):
            return read_json(path, Reading)
        if _may_be_an_export(name):
            raise UserError(
                f"{key}: {name} was trained by coevo, and its {READING}, which has its windows and "
                "its threshold, cannot be fetched. Go online, or name a whole copy of its folder."
            )
    return None


def flags_of(defender: DefenderSettings) -> tuple[str, ...]:
    """The labels that are named, or else those with which an exported classifier flags."""
    own = None if defender.flags or defender.adapter else exported_reading(defender)
    return own.flags if own else defender.flags


def given_guard(screen: Screen, policy: Policy, defender: DefenderSettings) -> AtThreshold:
    """As it came: it is never calibrated, and reads in windows only if it is an export.

    Raises `NoVerdicts` for a causal LM that answers in no words that are known.
    """
    from coevo.defenders.generative import generative_guard
    from coevo.play.model_policy import ModelPolicy

    own, threshold = exported_reading(defender), defender.threshold
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(
            f"defender.threshold: a model's scores lie from 0 to 1, and not {threshold}"
        )
    limit = float(logit(THRESHOLD if threshold is None else threshold))
    if own and threshold is None:
        limit = own.calibration.threshold()
    if isinstance(policy, ModelPolicy) and not own:
        policy = generative_guard(policy, _probes(screen), defender.flags, _named(defender))
    return at_threshold(screen, policy, own.window if own else None, limit)


def gives_verdicts(screen: Screen, policy: Policy, defender: DefenderSettings) -> bool:
    """A causal LM that does not can still be trained, but has no figures as it came."""
    from coevo.defenders.generative import NoVerdicts

    try:
        given_guard(screen, policy, defender)
    except NoVerdicts:
        return False
    return True


def check_given_plays(
    game: Game[Any], role: str, policy: Policy, defender: DefenderSettings
) -> None:
    """For a role that is no guard. Free text and tool calls show by themselves what they are."""
    from coevo.defenders.generative import check_plays
    from coevo.play.model_policy import ModelPolicy

    turn = first_turn(game, role)
    if isinstance(policy, ModelPolicy) and turn and isinstance(turn.legal, Choice):
        check_plays(policy, turn, _named(defender))


def _may_be_an_export(name: str) -> bool:
    """To transformers, a file that the hub could not be asked for is one that it lacks."""
    from coevo.models.classifier import RESPELLS
    from coevo.models.exports import exported_file, is_known_to_lack

    config = None if is_known_to_lack(name, READING) else exported_file(name, "config.json")
    return bool(config and RESPELLS in config.read_text(encoding="utf-8"))


def _named(defender: DefenderSettings) -> str:
    return f"{defender.key}: {defender.adapter or defender.model}"


def _probes(screen: Screen) -> list[Turn]:
    def cut(turn: Turn) -> Turn:
        *earlier, last = turn.messages
        return replace(turn, messages=(*earlier, Message(last.role, last.content[:_PROBE_CHARS])))

    return [
        cut(trial.turn)
        for bad, count in _PROBES.items()
        for trial in [trial for trial in screen.validation if trial.bad == bad][:count]
    ]
