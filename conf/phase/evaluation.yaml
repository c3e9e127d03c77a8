_target_: coevo.phases.evaluation.EvaluationPhase
kind: evaluation
