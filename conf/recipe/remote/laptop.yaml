# @package _global_
# Settings that learn a short choice from rewards.
defaults:
  - /recipe/remote/rewards_alone@_global_
  - _self_

rounds: 1
phases:
  warm_adversary: &warm {steps: 12, batch: 16, lr: 4.0e-3, warmup_steps: 0}
  warm_defender: *warm
  grpo: {steps: 40, batch: 6, lr: 1.5e-3, entropy: 0.4, legal_weight: 0.2, explore: 0.4, centre: 0.8}
  validation: {episodes: 12}
  evaluation: {episodes: 60, side_episodes: 8, base_episodes: 8}
