# @package _global_
defaults:
  - /recipe/agent/common@_global_
  - _self_

rounds: 2
phases:
  warm_defender: {steps: 50, batch: 12, lr: 4.0e-3}
  warm_adversary: {steps: 12, batch: 6}
  grpo: {steps: 3, batch: 4, completions: 4, lr: 2.0e-4}
  dpo: {positions: 6, samples: 2, queries: 6, steps: 3}
  mining: {episodes: 6, queries: 48, keep: 24, max_reply_share: 0.8, scripted_share: 1.0}
  replay:
    steps: 40
    batch: 10
    lr: 2.5e-3
    mined_share: 0.5
    script: teacher
    scripted_share: 1.0
    max_reply_share: 1.0
    mine_every: 8
    mining: {episodes: 6, queries: 64, keep: 40, max_reply_share: 0.85, scripted_share: 1.0}
  validation: {episodes: 12, crossplay: false}
  evaluation:
    episodes: 120
    cross_episodes: 12
    side_episodes: 6
    base_episodes: 2
    search: {items: 40, queries: 32, scouting: 120, transfer: 40}
    select_queries: 6  # a query is a whole episode
