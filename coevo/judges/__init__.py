"""Judges, which score a move without the hidden label. `conf/judge` names each by `_target_`."""

from coevo.judges.judge import Grader, Judge, Labelled

__all__ = ["Grader", "Judge", "Labelled"]
