"""Phases, reward terms and judges: settings whose `_target_` names the class that they fill."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_pascal

from coevo.core.errors import UserError
from coevo.core.naming import resolve
from coevo.core.settings import Settings

TARGET = "_target_"


class Part(Settings):
    model_config = ConfigDict(serialize_by_alias=True)

    target: str = Field("", alias="_target_", repr=False)


def by_target(kind: type[Part], package: str, key: str) -> BeforeValidator:
    """For a field whose values fill the class that they name, which must be a `kind`.

    Our own are also known by `key` alone, as released configs have them: `kind: warm_start` is
    `coevo.phases.warm_start.WarmStartPhase`. Between two of ours, that key decides.
    """
    return BeforeValidator(lambda v: v if isinstance(v, kind) else _fill(kind, package, key, v))


def _fill(kind: type[Part], package: str, key: str, values: Any) -> Part:
    if not isinstance(values, Mapping):
        raise ValueError(f"give the keys of a {kind.__name__.lower()}")
    name, target = values.get(key), str(values.get(TARGET) or package)
    if target.split(".")[:2] == package.split("."):
        if str(name).isidentifier() and find_spec(f"{package}.{name}"):
            target = f"{package}.{name}.{to_pascal(str(name))}{kind.__name__}"
        elif target == package:
            raise ValueError(f"coevo has no {kind.__name__.lower()} {name!r}; give its {TARGET}")
    try:
        found = resolve(target, TARGET)
    except UserError as error:
        raise ValueError(str(error).removeprefix(f"{TARGET}: ")) from error
    if not (isinstance(found, type) and issubclass(found, kind)):
        raise ValueError(f"{TARGET}: {target} is no subclass of {kind.__name__}")
    if lacking := ", ".join(sorted(found.__abstractmethods__)):
        raise ValueError(f"{TARGET}: {target} lacks the method {lacking}")
    return found.model_validate({**values, TARGET: target})
