# @package _global_
defaults:
  - /recipe/drugtarget/fixed_script@_global_
  - _self_

env: {menu: false, max_tokens: 40, steps: 8}
phases:
  grpo: {validate_every: 2, validate_episodes: 2}
  validation: {episodes: 2}
  evaluation: {episodes: 4}
