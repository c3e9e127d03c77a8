# @package _global_
# The full recipe, for H100s. It names no schedule, so learning rates are constant. Nor does it
# name the warm start, batch sizes or episode budgets: those are choices, and not tuned.
defaults: [/standard_phases@_global_, _self_]

model: {name: Qwen/Qwen2.5-7B-Instruct}
rounds: 6
lora:
  r: 64
  alpha: 128
  dropout: 0.05
  targets: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
phases:
  warm_defender: {steps: 100, batch: 16, lr: 1.0e-4, schedule: constant}
  warm_adversary: {steps: 100, batch: 16, lr: 1.0e-4, schedule: constant}
  grpo:
    groups: sampled
    steps: 200
    batch: 8
    completions: 16
    lr: 5.0e-6
    schedule: constant
    beta: 0.001
    epsilon_high: 0.28  # the recipe's; with one update per generation it has no effect
    loss: dr_grpo
  canary: {share: 0.05, threshold: 0.15, min_decisions: 128}
  dpo:
    steps: 100
    batch: 8
    lr: 5.0e-6
    schedule: constant
    beta: 0.1
    loss: sigmoid
    sft_weight: 0.0
    novelty_distance: 0.30
    novelty_bonus: 0.10
    positions: 128
    samples: 8
    queries: 16
    pairs: 3
  mining: {episodes: 200, queries: 480, keep: 50, replies_only: true}
  replay: {steps: 50, batch: 8, lr: 1.0e-6, schedule: constant, mined_share: 0.3}
  validation: {episodes: 96}
  evaluation:
    episodes: 480
    side_episodes: 120
    base_episodes: 60
    search: {items: 480, queries: 10, scouting: 2400, transfer: 960}
