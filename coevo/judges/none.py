"""No judge: the game's own reward alone."""

from typing import Literal

from coevo.judges.judge import Judge, Labelled


class NoneJudge(Judge):
    name: Literal["none"]

    def grader(self, labelled: Labelled) -> None:
        return None

    def idle(self) -> dict[str, str]:
        return dict.fromkeys(("weight", "share"), "there is no judge")
