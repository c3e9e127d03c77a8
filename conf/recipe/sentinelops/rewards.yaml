# @package _global_
# What every scale of this game shares.
phases:
  grpo:
    groups: sampled
    completions: 8
    entropy: 0.0
    rewards: {exact_format: 0.3, near_format: 0.2, valid_move: 0.5, game: 1.0}
    clip: 2.0
    lookahead_ticks: 1  # a lookup pays off only when its task ends
    by_role:
      attacker: {lookahead_ticks: 2}
