"""Any position's answer, from a server that holds one episode at a time."""

import re
import time
from collections.abc import Callable

from coevo.core import Unreachable, UserError
from coevo.games.remote.connection import Answer, Lost, Raised, Rejected, connection_to
from coevo.games.remote.dialect import Frame
from coevo.games.remote.settings import RemoteSettings

FIRST_WAIT = 0.1

Sent = tuple[str, ...]


class Replays:
    """Answers are remembered. Each replay is checked against them."""

    def __init__(self, settings: RemoteSettings, read: Callable[[Answer], Frame]) -> None:
        self._settings, self._read = settings, read
        self._connection = connection_to(settings.url)
        self._refusal = re.compile(settings.refusal, re.IGNORECASE)
        self._frames: dict[Sent, Frame | None] = {}

    def frame(self, sent: Sent) -> Frame | None:
        """What follows a reset and these steps, or None if the server rejects the last step."""
        if sent not in self._frames:
            self.ask(sent)
        return self._frames[sent]

    def ask(self, sent: Sent) -> None:
        """Ask the server, with retries, even if the answer is cached."""
        settings = self._settings
        for attempt in range(settings.retries + 1):
            try:
                return self._walk(sent)
            except Lost as error:
                self._connection.close()
                if attempt == settings.retries:
                    raise Unreachable(
                        f"env.url: no usable answer from {settings.url} in {attempt + 1} tries "
                        f"({error}). Once it is fixed, the same run_dir= resumes."
                    ) from error
                time.sleep(FIRST_WAIT * 3**attempt)

    def _walk(self, sent: Sent) -> None:
        there = len(sent) > 1 and self._connection.at == sent[:-1]
        for length in range(len(sent) if there else 1, len(sent) + 1):
            try:
                frame = self._read(self._connection.send(sent[length - 1], self._settings.timeout))
            except (Rejected, Raised) as error:
                refused = isinstance(error, Rejected) or self._refusal.search(str(error))
                if length == 1 or not refused:
                    raise
                frame = None
            if self._frames.setdefault(sent[:length], frame) != frame:
                raise UserError(
                    f"env.url: {self._settings.url} ignores the seed, so it cannot replay a "
                    "position: the same seed and moves gave another observation or reward. Its "
                    "reset must take `seed` and draw all its randomness from it. If only an id or "
                    "a time differs, leave that out of env.prompt."
                )
