"""The command that trains against what an audit found."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from coevo.runs.records import write_atomically


@dataclass(frozen=True)
class Hardening:
    """`words` follow `coevo coevolve`, and the command `first` comes before it, if there is one.

    `texts` are the user's as JSON Lines, if they were given in memory.
    """

    words: Sequence[str]
    first: Sequence[str] = ()
    texts: bytes | None = None

    def command(self, audit: Path | None) -> str:
        """For an audit that is saved in that folder, or nowhere."""
        words = ["coevo", "coevolve", *self.words]
        if self.texts:
            words.append(f"env.texts={self._file(audit) if audit else 'FILE'}")
        words += [f"replay={audit}"] if audit else []
        return " && ".join(shlex.join(command) for command in (self.first, words) if command)

    def save_texts(self, audit: Path) -> None:
        if self.texts:
            write_atomically(self._file(audit), self.texts)

    def _file(self, audit: Path) -> Path:
        return audit / f"texts-{sha256(self.texts or b'').hexdigest()[:12]}.jsonl"
