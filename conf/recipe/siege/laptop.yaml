# @package _global_
defaults:
  - /recipe/siege/common@_global_
  - _self_

rounds: 1
opponent_pool: null
model: {pack_tokens: 1280}
env: {brief: true}
phases:
  warm_adversary: {teach: sparring, steps: 26, batch: 6, lr: 5.0e-3}
  warm_defender: {steps: 70, batch: 8, lr: 4.0e-3}
  grpo:
    steps: 56
    batch: 8
    lr: 1.5e-3
    entropy: 0.0
    legal_weight: 2.0
    beta: 0.0
    explore: 0.0
    regret: 3.0
    twins: 64
    twins_among: trained
    whole_moves: true
    by_role:
      red: {steps: 56, batch: 8, lr: 2.0e-3, beta: 0.0, scripted_share: 1.0}
  validation: {episodes: 12}
  evaluation:
    episodes: 56
    cross_episodes: 12
    side_episodes: 4
    base_episodes: 2
    search: {items: 24, queries: 4, scouting: 24, reused: 24}
