_target_: coevo.phases.grpo.GrpoPhase
kind: grpo
terms:  # `rewards` gives a weight to those that are used; by default to game alone
  game: {_target_: coevo.rewards.game.GameReward}
  valid_move: {_target_: coevo.rewards.valid_move.ValidMoveReward}
  exact_format: {_target_: coevo.rewards.exact_format.ExactFormatReward}
  near_format: {_target_: coevo.rewards.near_format.NearFormatReward}
