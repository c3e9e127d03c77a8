_target_: coevo.phases.warm_start.WarmStartPhase
kind: warm_start
