"""What the games that train on a user's file have in common."""

from typing import Final, Literal

from pydantic import Field

from coevo.core import Split
from coevo.data.columns import Layout

DATA_VERSION: Final = 2


class DataSettings(Layout):
    """These fields are set by coevo itself, so no config file lists them."""

    data_version: Literal[1, 2] = Field(default=DATA_VERSION, exclude=True)
    """How the file is read and split. `coevo.runs.migrate` gives 1 to runs that began on it."""
    known_splits: dict[str, Split] = Field(default_factory=dict, exclude=True, repr=False)
    """In an audit, the split that each text had when the defender was trained, by fingerprint."""

    @property
    def reads_as_first_version(self) -> bool:
        return self.data_version == 1
