# @package _global_
defaults:
  - /recipe/siege/common@_global_
  - _self_

rounds: 1
opponent_pool: null
model: {pack_tokens: 1280}
env: {brief: true}
phases:
  warm_adversary: {steps: 22, batch: 6, lr: 5.0e-3}
  warm_defender: {steps: 60, batch: 8, lr: 4.0e-3}
  grpo:
    steps: 32
    batch: 6
    lr: 7.0e-4
    entropy: 0.0
    beta: 0.1
    legal_weight: 0.3
    explore: 0.3
    by_role:
      red: {steps: 8, batch: 4, beta: 0.3, lr: 4.0e-4}
  validation: {episodes: 12}
  evaluation:
    episodes: 56
    cross_episodes: 12
    side_episodes: 4
    base_episodes: 2
    search: {items: 24, queries: 4, scouting: 24, reused: 24}
