# @package _global_
# A real result on 2 cores. Tuned on validation only.
defaults:
  - /model: smollm2-135m
  - _self_

rounds: 3
lora: {r: 16, alpha: 32, dropout: 0.0}
phases:
  warm_defender: {kind: warm_start, steps: 70, batch: 8, lr: 1.0e-3, warmup_steps: 4}
  warm_adversary: {kind: warm_start, steps: 30, batch: 8, lr: 2.0e-3, warmup_steps: 2}
  grpo:
    {kind: grpo, groups: exact, steps: 24, batch: 8, lr: 3.0e-4, warmup_steps: 2, entropy: 0.3}
  canary: {kind: canary, min_decisions: 48}
  dpo:
    {kind: dpo, positions: 12, samples: 8, pairs: 3, steps: 8, batch: 4, lr: 3.0e-4, sft_weight: 1.0}
  mining: {kind: mining, episodes: 30, keep: 24, replies_only: false}
  replay: {kind: replay, steps: 16, batch: 8, lr: 3.0e-4, warmup_steps: 2}
  validation: {kind: validation, episodes: 12}
  evaluation: {kind: evaluation, episodes: 60, side_episodes: 16, base_episodes: 6}
