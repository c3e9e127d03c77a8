"""The parent of every typed config."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Settings(BaseModel):
    """Immutable, and strict about unknown keys, so that a typo is never ignored.

    A default is the best value known. Whoever changes one, or adds a setting, gives stored runs
    their own value in `coevo.runs.migrate`.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: Any, read: Callable[[Any], Any]) -> Any:
        value = read(given)
        for before, after in zip(_parts(given), _parts(value), strict=False):
            if isinstance(before, bool) and type(after) in (int, float):
                raise ValueError("give a number, and not true or false")
        return value


def fixed(value: Any) -> Any:
    """A constant, as a field, because a stored run may have begun with another value.

    Users cannot set it: `coevo.runs.changed_settings` lists it. It is stored only if it differs.
    """
    return Field(default=value, exclude_if=lambda own: own == value)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else [value]
