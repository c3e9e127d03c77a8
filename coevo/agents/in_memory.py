"""Names for `Suite` objects, since a run's settings hold only names.

A suite that no module exports, such as a notebook's, becomes an attribute of this module. That
name works only in this process.
"""

import sys
from secrets import token_hex

from coevo.agents.suite import Suite

_SUITES: dict[str, Suite] = {}


def suite_name(suite: Suite, stored: str = "") -> str:
    """`stored` is its name in a run that is being resumed."""
    if is_in_memory(stored):
        _SUITES[stored.rpartition(".")[2]] = suite
        return stored
    exported = _exported_names(suite)
    if exported:
        return stored if stored in exported else exported[0]
    known = (name for name, own in _SUITES.items() if own is suite)
    _SUITES[name := next(known, f"suite_{token_hex(4)}")] = suite
    return f"{__name__}.{name}"


def is_in_memory(name: object) -> bool:
    return str(name).startswith(f"{__name__}.")


def _exported_names(suite: Suite) -> list[str]:
    """Best first: in the module that defines its tasks. Importing a script would run it."""
    home = getattr(suite.task, "__module__", None)
    found = [
        (module_name != home, f"{module_name}.{name}")
        for module_name, module in list(sys.modules.items())
        if (attributes := getattr(module, "__dict__", {})).get("__file__")
        and not module_name.endswith("main__")
        for name, value in list(attributes.items())
        if value is suite
    ]
    return [name for _, name in sorted(found)]


def __getattr__(name: str) -> Suite:
    if name not in _SUITES:
        raise AttributeError(
            "this run was given a Suite object that no module exports. Pass it again, as in "
            "audit(run, suite=suite) or harden(None, suite=suite, run_dir=DIR), or for an audit "
            "name it with env.suite=MODULE.NAME"
        )
    return _SUITES[name]
