# @package _global_
defaults:
  - /recipe/duel/rewards_alone@_global_
  - _self_

phases:
  warm_adversary: &warm {steps: 4, batch: 16}
  warm_defender: *warm
  validation: {episodes: 4}
  evaluation: {episodes: 16, side_episodes: 2, base_episodes: 2}
