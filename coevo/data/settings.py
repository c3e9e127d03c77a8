"""What the games that train on a user's file have in common."""

import re
from typing import Annotated, Any, Final, Literal

from pydantic import BeforeValidator, Field

from coevo.core import Split, check_known
from coevo.data.columns import Layout
from coevo_guard.scripts import all_scripts

DATA_VERSION: Final = 2


def _known_scripts(given: Any) -> list[str]:
    names = re.findall(r"\w+", str(given or "").lower())
    for name in names:
        check_known("Unicode", "script", name, all_scripts())
    return names


# Writing systems, as a list or as one text with commas.
Scripts = Annotated[tuple[str, ...], BeforeValidator(_known_scripts)]


class DataSettings(Layout):
    """These fields are set by coevo itself, so no config file lists them."""

    data_version: Literal[1, 2] = Field(default=DATA_VERSION, exclude=True)
    """How the file is read and split. `coevo.runs.migrate` gives 1 to runs that began on it."""
    known_splits: dict[str, Split] = Field(default_factory=dict, exclude=True, repr=False)
    """In an audit, the split that each text had when the defender was trained, by fingerprint."""
    tests_on_all: bool = Field(default=False, exclude=True, repr=False)
    """In an audit of a guard that coevo did not train, every text is a test text."""

    @property
    def reads_as_first_version(self) -> bool:
        return self.data_version == 1
