# @package _global_
# The full recipe's models. For 4-bit agents on Unsloth, add engine=unsloth model.load_in_4bit=true.
defaults:
  - /recipe/siege/common@_global_
  - _self_

model: {name: Qwen/Qwen2.5-1.5B-Instruct}
env:
  target_model: {name: Qwen/Qwen2.5-0.5B-Instruct}
