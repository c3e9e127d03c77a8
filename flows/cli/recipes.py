"""The recipes of coevo's own games, as options of a Hydra group.

A file in conf/recipes says where its game's algorithm differs from the defaults and, under
`scales`, its sizes at each scale. Hydra cannot choose a part of a file, so each is registered.
"""

from functools import cache
from importlib.resources import files

import yaml
from hydra.core.config_store import ConfigStore

_GROUP = "builtin_recipe"


@cache
def register_recipes() -> None:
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
