"""The parent of every typed config."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable, and strict about unknown keys, so that a typo is never ignored.

    A stored run that lacks a key gets the default here, so a new default belongs in `conf/`.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
