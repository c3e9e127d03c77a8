# @package _global_
# Not tuned.
defaults:
  - /recipe/drugtarget/fixed_script@_global_
  - _self_

phases:
  grpo: {entropy: 0.0, beta: 0.3, explore: 0.6, explore_at: arguments, validate_every: 20, validate_episodes: 48}
