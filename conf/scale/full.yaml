# @package _global_
# For H100s, with constant learning rates and a KL penalty. Not tuned.
defaults: [/standard_phases@_global_, _self_]

model: {name: Qwen/Qwen2.5-7B-Instruct}
rounds: 6
opponent_pool: null
lora:
  r: 64
  alpha: 128
  dropout: 0.05
  depth: 1.0
  targets: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
phases:
  warm_defender: {steps: 100, batch: 16, lr: 1.0e-4, schedule: constant}
  warm_adversary: {steps: 100, batch: 16, lr: 1.0e-4, schedule: constant}
  grpo:
    steps: 200
    batch: 8
    lr: 5.0e-6
    schedule: constant
    beta: 0.001
    mining: {episodes: 256, queries: 1152, covers: 384, keep: 640}
  canary: {min_decisions: 128}
  dpo:
    steps: 100
    batch: 8
    lr: 5.0e-6
    sft_weight: 0.0
    positions: 400
    samples: 8
    pairs: 2
  mining: {episodes: 200, queries: 480, covers: 120, keep: 50}
  replay:
    steps: 50
    batch: 8
    lr: 1.0e-6
    schedule: constant
    mining: {episodes: 24, queries: 132, keep: 24}
  validation: {episodes: 96}
  evaluation:
    episodes: 480
    side_episodes: 120
    base_episodes: 60
    search: {items: 480, scouting: 2400, transfer: 960}
    learner: {queries: 9600, items: 480, lr: 5.0e-5}
