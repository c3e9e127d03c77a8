# @package _global_
defaults:
  - /recipe/drugtarget/fixed_script@_global_
  - _self_

rounds: 1
model: {pack_tokens: 1280}
env: {keep_routine: true, menu: false, max_tokens: 40}
phases:
  warm_defender: {steps: 32, batch: 10, lr: 4.0e-3}
  grpo:
    rollin_policy: curious
    rollout_policy: screener
    reward_samples: 16  # without them, `regret` lifts lucky reports over experiments
    steps: 160
    batch: 14
    lr: 2.0e-3
    entropy: 0.0
    legal_weight: 3.0
    regret: 2.0
    whole_moves: true
    beta: 0.0
    explore: 0.0
    explore_at: moves
    validate_every: null
    validate_episodes: 12
  validation: {episodes: 24}
  evaluation: {episodes: 200, side_episodes: 4, base_episodes: 4}
