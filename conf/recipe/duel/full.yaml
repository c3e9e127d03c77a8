# @package _global_
# The full recipe: 400 steps a side, here in four rounds.
# For its 4-bit base on Unsloth, add engine=unsloth model.load_in_4bit=true.
defaults:
  - /recipe/duel/rewards_alone@_global_
  - _self_

model: {name: Qwen/Qwen2.5-0.5B-Instruct}
rounds: 4
lora: {r: 16, alpha: 32, dropout: 0.0}
phases:
  warm_adversary: &warm {steps: 20, batch: 32}
  warm_defender: *warm
  grpo: {steps: 100, completions: 4, lr: 2.0e-6, beta: 0.04}
