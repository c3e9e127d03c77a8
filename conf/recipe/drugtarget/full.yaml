# @package _global_
# The full recipe.
defaults:
  - /recipe/drugtarget/fixed_script@_global_
  - _self_

model: {name: Qwen/Qwen2.5-3B-Instruct}
phases:
  grpo: {completions: 2, lr: 5.0e-6, validate_every: 50, validate_episodes: 100}
