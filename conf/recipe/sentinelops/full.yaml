# @package _global_
# The full recipe. For its 8-bit AdamW, add +phases.grpo.optimizer=adamw_8bit.
defaults:
  - /recipe/sentinelops/rewards@_global_
  - _self_

model: {name: Qwen/Qwen2.5-1.5B-Instruct}
rounds: 1
lora: {r: 64, alpha: 64, dropout: 0.0}
phases:
  grpo: {steps: 500, lr: 5.0e-6, schedule: cosine, warmup_steps: 50, weight_decay: 0.1}
  validation: {episodes: 24}
  evaluation: {episodes: 120, side_episodes: 24, base_episodes: 12}
