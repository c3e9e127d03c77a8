# @package _global_
# The full recipe, for H100s. It names no schedule, so learning rates are constant. Nor does it
# name the warm start, batch sizes or episode budgets: those are choices, and not tuned.
model: {name: Qwen/Qwen2.5-7B-Instruct}
rounds: 6
lora:
  r: 64
  alpha: 128
  dropout: 0.05
  targets: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
phases:
  warm_defender: {kind: warm_start, steps: 100, batch: 16, lr: 1.0e-4, schedule: constant}
  warm_adversary: {kind: warm_start, steps: 100, batch: 16, lr: 1.0e-4, schedule: constant}
  grpo:
    kind: grpo
    groups: sampled
    steps: 200
    batch: 4
    completions: 16
    lr: 5.0e-6
    schedule: constant
    beta: 0.001
    epsilon_high: 0.28
    loss: dr_grpo
  canary: {kind: canary, share: 0.05, threshold: 0.15, min_decisions: 128}
  dpo:
    kind: dpo
    steps: 100
    batch: 4
    lr: 5.0e-6
    schedule: constant
    beta: 0.1
    loss: sigmoid
    sft_weight: 0.0
    novelty_distance: 0.30
    novelty_bonus: 0.10
    positions: 128
    samples: 8
    pairs: 3
  mining: {kind: mining, episodes: 200, keep: 50, replies_only: true}
  replay: {kind: replay, steps: 50, batch: 8, lr: 1.0e-6, schedule: constant, mined_share: 0.3}
  validation: {kind: validation, episodes: 96}
  evaluation: {kind: evaluation, episodes: 480, side_episodes: 120, base_episodes: 60}
