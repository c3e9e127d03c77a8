# @package _global_
defaults:
  - /recipe/drugtarget/fixed_script@_global_
  - _self_

rounds: 1
model: {pack_tokens: 1280}
env: {menu: false, max_tokens: 40}
phases:
  warm_defender: {steps: 32, batch: 10, lr: 4.0e-3}
  grpo:
    steps: 60
    batch: 8
    lr: 7.0e-4
    entropy: 0.0
    legal_weight: 0.3
    explore: 0.5
    explore_at: arguments
    validate_every: 20
    validate_episodes: 24
  validation: {episodes: 24}
  evaluation: {episodes: 120, side_episodes: 4, base_episodes: 8}
