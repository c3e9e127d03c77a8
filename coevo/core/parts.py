"""Phases, reward terms and judges: settings whose `_target_` names the class that they fill."""

import pkgutil
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, TypeVar

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_pascal

from coevo.core.settings import Settings

TARGET = "_target_"


class Part(Settings):
    model_config = ConfigDict(serialize_by_alias=True)

    target: str = Field("", alias="_target_", repr=False)


Kind = TypeVar("Kind", bound=Part)


def by_target(kind: type[Kind], package: str, name: object, values: Any) -> Kind:
    """Fill the class that `values` names, which must be a `kind`.

    Our own are also known by their `name` alone, as released configs have them: the phase
    `warm_start` is `coevo.phases.warm_start.WarmStartPhase`. Between two of ours, the name decides.
    """
    if isinstance(values, kind):
        return values
    if not isinstance(values, Mapping):
        raise ValueError(f"give the keys of a {kind.__name__.lower()}")
    target = str(values.get(TARGET) or package)
    if target.split(".")[:2] == package.split("."):
        if str(name).isidentifier() and find_spec(f"{package}.{name}"):
            target = f"{package}.{name}.{to_pascal(str(name))}{kind.__name__}"
        elif target == package:
            raise ValueError(f"coevo has no {kind.__name__.lower()} {name!r}; give its {TARGET}")
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"cannot import {target!r}: {error}. If it is yours, add --config-dir FOLDER"
        ) from error
    if not (isinstance(found, type) and issubclass(found, kind)):
        raise ValueError(f"{TARGET}: {target} is no subclass of {kind.__name__}")
    if lacking := ", ".join(sorted(found.__abstractmethods__)):
        raise ValueError(f"{TARGET}: {target} lacks the method {lacking}")
    return found.model_validate({**values, TARGET: target})
