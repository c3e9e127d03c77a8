"""No judge: the game's own reward alone."""

from typing import Literal

from pydantic import PositiveInt

from coevo.judges.judge import Judge, Labelled


class NoneJudge(Judge):
    name: Literal["none"]
    # Released runs have stored it.
    episodes: PositiveInt = 1500

    def grader(self, labelled: Labelled) -> None:
        return None

    def idle(self) -> dict[str, str]:
        return dict.fromkeys(("weight", "share", "episodes"), "there is no judge")
