"""The judge of a round, shared by the phase that it rewards and the gate that checks it."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Any

from coevo.config.settings import RunSettings
from coevo.core import Case, Game, Judged, Position, Script, View, derive_seed, replay
from coevo.judges import Grader
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes


class Judges:
    """Shows the run's judge its cases, and keeps each role's grader until more are mined."""

    def __init__(self, game: Game[Any], settings: RunSettings) -> None:
        self._game, self._settings = game, settings
        self._taught = cache(self._teacher_cases)
        self._latest: dict[str, tuple[list[Position], Grader | None]] = {}

    def grader(self, role: str, failures: list[Position]) -> Grader | None:
        def labelled(episodes: int) -> list[Case]:
            mined = (case for case in self.cases(failures) if case and case.label)
            return self._taught(role, episodes) and [*self._taught(role, episodes), *mined]

        if role not in self._latest or self._latest[role][0] != failures:
            self._latest[role] = failures, self._settings.judge.grader(labelled)
        return self._latest[role][1]

    def cases(self, positions: Sequence[Position]) -> list[Case | None]:
        return [self._case(replay(self._game, position)) for position in positions]

    def _case(self, state: Any) -> Case | None:
        """What the judge is shown: the game's case or, if it has none, what the role sees."""
        if isinstance(self._game, Judged):
            return self._game.case(state)
        turn = self._game.turn(state)
        assert turn
        # Even the role's instructions go in as data, since a game may quote an opponent there.
        prompt = "\n\n".join(message.content for message in turn.messages)
        return Case(prompt, "", {}, f"The agent plays {turn.role}. A right move serves its task.")

    def _teacher_cases(self, role: str, episodes: int) -> list[Case]:
        teachers = scripted(self._game, "teacher")
        seen: list[Case | None] = []

        def note(view: View, random: Random) -> str:
            seen.append(self._case(view.state))
            return teachers[role].act([view])[0]

        seed = derive_seed(self._settings.seed, "judge")
        setups = make_setups(self._game, "train", episodes, seed)
        play_episodes(self._game, setups, {**teachers, role: Script(note)})
        return [case for case in seen if case and case.label]
