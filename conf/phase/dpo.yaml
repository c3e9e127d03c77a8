_target_: coevo.phases.dpo.DpoPhase
kind: dpo
