_target_: coevo.phases.validation.ValidationPhase
kind: validation
