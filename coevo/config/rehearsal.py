"""Playing what validation and evaluation will, with scripts, before any training is spent."""

import traceback
from itertools import product
from typing import Any, get_args

from coevo.core import Game, Position, Split, UserError
from coevo.core.game import is_costly
from coevo.play.episodes import Episode, advance, make_setups

EPISODES = 3
_HINT = " share_of needs six items or more, to leave one for each split."


def rehearse(game: Game[Any]) -> None:
    """Refuse a game that fails under its scripts. A costly game's episodes are only begun."""
    if not any(scenario.trained for scenario in game.scenarios):
        raise UserError("env.game: it needs a scenario that is trained")
    own = {role: game.scripts(role) for role in game.roles}
    if bare := [role for role, found in own.items() if "sparring" not in found]:
        raise UserError(f"env.game: {bare[0]} needs a script called sparring")
    for split, scenario in product(get_args(Split), game.scenarios):
        if split == "train" and not scenario.trained:
            continue
        try:
            setups = make_setups(game, split, EPISODES, 0, scenario.name)
            for name in ("sparring", "teacher"):
                episodes = [Episode(game, Position(setup)) for setup in setups]
                lineup = {role: found.get(name, found["sparring"]) for role, found in own.items()}
                advance(episodes, lineup, lambda episode: is_costly(game))
        except UserError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = next(f for f in reversed(frames) if not f.filename.endswith("random.py"))
            raise UserError(
                f"env.game: it fails in the scenario {scenario.name} of the {split} split, with "
                f"{type(error).__name__}: {error} ({last.filename}, line {last.lineno})."
                + _HINT
                * isinstance(error, IndexError | ValueError | ZeroDivisionError)
            ) from error
