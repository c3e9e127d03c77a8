"""What in a run may hold the user's own texts, and so is not exported unasked."""

from coevo.config.settings import EnvSettings, StoredSettings
from coevo.runs.run import Run
from coevo.runs.sources import read_source

_REMOTE = "coevo.games.remote."


def plays_built_in_texts(env: EnvSettings) -> bool:
    """Whether it is a game of ours on its own content, whose records can quote nothing private."""
    return _is_built_in(env) and not _names_own_texts(env)


def has_own_texts(run: Run, settings: StoredSettings) -> bool:
    """A game on a server counts, since what that reads cannot be known here."""
    env = settings.env
    return _names_own_texts(env) or bool(read_source(run.path)) or env.game.startswith(_REMOTE)


def imitators(run: Run, settings: StoredSettings) -> list[str]:
    """The trained roles that learned to write like those texts: all but the defender."""
    others = [role for role in run.players if role != settings.env.defender]
    return others if has_own_texts(run, settings) else []


def quotable(run: Run, settings: StoredSettings, message_role: str) -> bool:
    """Whether a card may show such a message of a stored prompt.

    A game with a `source()` stored blank prompts. In any other game of the user's own, the system
    message is the format, and the rest is an episode's data.
    """
    if read_source(run.path):
        return True
    if _has_own_suite(settings.env):
        return False
    return _is_built_in(settings.env) or message_role == "system"


def _is_built_in(env: EnvSettings) -> bool:
    return env.game.startswith("coevo.") and not env.game.startswith(_REMOTE)


def _names_own_texts(env: EnvSettings) -> bool:
    return any(env.game_settings.get(key) for key in ("issues", "texts")) or _has_own_suite(env)


def _has_own_suite(env: EnvSettings) -> bool:
    """It is named by its import path, and one of AgentDojo's by a word."""
    return bool({".", ":"} & set(str(env.game_settings.get("suite", ""))))
