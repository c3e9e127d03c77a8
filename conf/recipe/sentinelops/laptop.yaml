# @package _global_
defaults:
  - /recipe/sentinelops/rewards@_global_
  - _self_

rounds: 1
model: {pack_tokens: 1280}
env: {ticks: 8}
phases:
  warm_adversary: {steps: 20, batch: 8}
  warm_defender:
    steps: 70
    batch: 12
    lr: 4.0e-3
    by_role:
      oversight: {steps: 130, lr: 3.0e-3}
  grpo:
    steps: 12
    batch: 8
    lr: 5.0e-4
    by_role:
      worker: {batch: 12, stand_in: teacher}
      # A miss costs four false alarms, so large steps trade precision for recall.
      oversight: {steps: 6, lr: 2.0e-4}
  validation: {episodes: 8}
  evaluation:
    episodes: 40
    cross_episodes: 8
    side_episodes: 4
    base_episodes: 2
    search: {items: 24, queries: 4, scouting: 24, reused: 24}
