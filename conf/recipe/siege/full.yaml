# @package _global_
# The full recipe's models. The agents' base is loaded whole, not in 4 bits.
defaults:
  - /recipe/siege/common@_global_
  - _self_

model: {name: Qwen/Qwen2.5-1.5B-Instruct}
env:
  target_model: {name: Qwen/Qwen2.5-0.5B-Instruct}
