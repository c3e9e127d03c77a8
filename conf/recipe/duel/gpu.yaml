# @package _global_
# Not tuned.
defaults:
  - /recipe/duel/rewards_alone@_global_
  - _self_

phases:
  warm_adversary: &warm {steps: 20, batch: 32}
  warm_defender: *warm
  grpo: {explore: 0.4, centre: 0.8}
