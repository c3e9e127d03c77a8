# @package _global_
defaults:
  - /recipe/duel/rewards_alone@_global_
  - _self_

rounds: 1
model: {pack_tokens: 1280}
phases:
  warm_adversary: &warm {steps: 10, batch: 16, lr: 4.0e-3, warmup_steps: 0}
  warm_defender: *warm
  grpo:
    steps: 48
    batch: 6
    lr: 1.5e-3
    entropy: 0.4
    legal_weight: 0.2
    explore: 0.4
    centre: 0.8
    by_role:
      attacker: {steps: 36}
  validation: {episodes: 8}
  evaluation:
    episodes: 40
    cross_episodes: 16
    side_episodes: 8
    base_episodes: 8
    search: {items: 24, queries: 4, scouting: 24, reused: 24}
