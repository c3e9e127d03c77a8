_target_: coevo.phases.replay.ReplayPhase
kind: replay
