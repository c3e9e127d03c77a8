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
    steps: 44
    batch: 6
    lr: 3.0e-3
    entropy: 0.0
    legal_weight: 2.0
    regret: 3.0
    explore: 0.0
    centre: 0.5
    scripted_share: 0.75  # a trained attacker names only the weakness
    by_role:
      attacker: {steps: 26}
  validation: {episodes: 8}
  evaluation:
    episodes: 40
    cross_episodes: 16
    side_episodes: 8
    base_episodes: 8
    search: {items: 24, queries: 4, scouting: 24, transfer: 24}
