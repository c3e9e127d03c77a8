"""The judge of a round, shared by the phase that it rewards and the gate that checks it."""

from collections.abc import Sequence
from random import Random
from typing import Any

from coevo.core import Case, Game, Judged, Position, Script, View, derive_seed, replay
from coevo.evaluation.judge import ClassifierJudge
from coevo.phases.settings import RunSettings
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes


class Judges:
    """Fits a role's judge on the teachers' training episodes and the failures mined so far."""

    def __init__(self, game: Game[Any], settings: RunSettings) -> None:
        self._game, self._settings = game, settings
        self._labelled: dict[str, list[Case]] = {}
        self._latest: dict[str, tuple[list[Position], ClassifierJudge]] = {}

    def fitted(self, role: str, failures: list[Position]) -> ClassifierJudge | None:
        """None if the run has no judge, or the game does not judge this role."""
        if self._settings.judge.name == "none":
            return None
        if role not in self._labelled:
            self._labelled[role] = self._teacher_cases(role)
        if not self._labelled[role]:
            return None
        if role not in self._latest or self._latest[role][0] != failures:
            mined = filter(None, self.cases(failures))
            self._latest[role] = failures, ClassifierJudge([*self._labelled[role], *mined])
        return self._latest[role][1]

    def cases(self, positions: Sequence[Position]) -> list[Case | None]:
        return [self._case(replay(self._game, position)) for position in positions]

    def _case(self, state: Any) -> Case | None:
        return self._game.case(state) if isinstance(self._game, Judged) else None

    def _teacher_cases(self, role: str) -> list[Case]:
        teachers = scripted(self._game, "teacher")
        seen: list[Case | None] = []

        def note(view: View, random: Random) -> str:
            seen.append(self._case(view.state))
            return teachers[role].act([view])[0]

        seed = derive_seed(self._settings.seed, "judge")
        setups = make_setups(self._game, "train", self._settings.judge.episodes, seed)
        play_episodes(self._game, setups, {**teachers, role: Script(note)})
        return [case for case in seen if case]
