# The game's own reward only. The canary gate is skipped.
_target_: coevo.judges.none.NoneJudge
name: none
