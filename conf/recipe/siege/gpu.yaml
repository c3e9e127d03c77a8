# @package _global_
# Not tuned.
defaults:
  - /recipe/siege/common@_global_
  - _self_

model: {name: Qwen/Qwen2.5-1.5B-Instruct}
env:
  target_model: {name: Qwen/Qwen2.5-0.5B-Instruct}
