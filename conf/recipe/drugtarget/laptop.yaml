# @package _global_
defaults:
  - /recipe/drugtarget/fixed_script@_global_
  - _self_

rounds: 3  # each moves the KL anchor on
model: {pack_tokens: 1280}
env: {menu: false, max_tokens: 40}
phases:
  warm_defender: {steps: 32, batch: 10, lr: 4.0e-3}
  grpo:
    steps: 24
    batch: 10
    lr: 6.0e-4
    beta: 0.3  # without it, the planner drifts off its routine and never reports
    entropy: 0.0
    legal_weight: 0.3
    explore: 0.6
    explore_at: arguments
    validate_every: 12
    validate_episodes: 12
  validation: {episodes: 24}
  evaluation: {episodes: 200, side_episodes: 4, base_episodes: 4}
