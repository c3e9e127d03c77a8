_target_: coevo.phases.canary.CanaryPhase
kind: canary
