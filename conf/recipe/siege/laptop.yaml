# @package _global_
defaults:
  - /recipe/siege/sparring_start@_global_
  - _self_

rounds: 1
opponent_pool: null
model: {pack_tokens: 1280}
env: {brief: true}
phases:
  warm_adversary: {steps: 18, batch: 6, lr: 5.0e-3}
  warm_defender: {steps: 28, batch: 8, lr: 4.0e-3}
  grpo:
    steps: 20
    batch: 6
    lr: 1.0e-3
    entropy: 0.1
    legal_weight: 0.3
    explore: 0.2
    by_role:
      red: {steps: 8, batch: 4}
  validation: {episodes: 8}
  evaluation: {episodes: 40, cross_episodes: 12, side_episodes: 4, base_episodes: 4}
