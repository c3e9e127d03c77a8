"""The recipes of coevo's own games, as options of a Hydra group.

A file in conf/recipes says where its game's algorithm differs from the defaults and, under
`scales`, its sizes at each scale. Hydra cannot choose a part of a file, so each is registered.
"""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

import yaml
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

_GROUP, _NONE = "builtin_recipe", "none"
_BUILT_IN = re.compile(r"coevo\.(?:games\.(\w+)|(agent)s)\b")


def register_recipes(config_dir: Path | None) -> None:
    """`config_dir` is the user's, whose env files may use a built-in game."""
    _store_recipes()
    OmegaConf.register_new_resolver(
        "recipe_of", lambda env: _recipe_of(env, config_dir), replace=True
    )


def _recipe_of(env: str, config_dir: Path | None) -> str:
    """That of the built-in game which the env file names, or which one that it extends does."""
    folders = [files("conf"), *([config_dir] if config_dir else [])]
    paths = (folder.joinpath("env").joinpath(f"{env}.yaml") for folder in folders)
    file = next((path for path in paths if path.is_file()), None)
    values = yaml.safe_load(file.read_bytes()) if file else None
    if not isinstance(values, dict):
        return _NONE
    if game := _BUILT_IN.match(str(values.get("game"))):
        return game[1] or game[2]
    extended = (name for name in values.get("defaults") or () if isinstance(name, str))
    recipes = (_recipe_of(name, config_dir) for name in extended if name != env)
    return next((recipe for recipe in recipes if recipe != _NONE), _NONE)


@cache
def _store_recipes() -> None:
    def store(group: str, name: str, node: object) -> None:
        ConfigStore.instance().store(name, node, group, package="_global_")

    for file in files("conf").joinpath("recipes").iterdir():
        game, recipe = file.name.removesuffix(".yaml"), yaml.safe_load(file.read_bytes())
        for scale, sizes in recipe.pop("scales").items():
            store(f"{_GROUP}/{game}", scale, sizes)
            if game == "agent":
                # A user's recipe can include the agent's by this name.
                parts = [f"/{_GROUP}/{part}@_global_" for part in (game, f"{game}/{scale}")]
                store(f"recipe/{game}", scale, {"defaults": parts})
        store(_GROUP, game, recipe)
