"""The user's own code that a run began with."""

import sys
from pathlib import Path

from coevo.config.settings import EnvSettings
from coevo.core.naming import user_source_file
from coevo.runs.commits import checksum


def own_code(env: EnvSettings) -> dict[str, str]:
    """By module, a checksum of the game's or suite's own, and of those loaded from beside it."""
    names = (env.game, str(env.game_settings.get("suite", "")))
    tops = (sys.modules.get(name.replace(":", ".").partition(".")[0]) for name in names)
    homes = [
        Path(home)
        for top in tops
        if top and top.__name__ != "coevo"
        for home in getattr(top, "__path__", None) or [Path(getattr(top, "__file__", ".")).parent]
    ]
    packages = {name.partition(".")[0] for name in names} - {"coevo"}
    found = {}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
        if isinstance(file, str) and name != "__main__" and Path(file).is_file():
            beside = any(map(Path(file).is_relative_to, homes)) and user_source_file(module)
            if beside or name.partition(".")[0] in packages:
                found[name] = checksum(Path(file))
    return found
