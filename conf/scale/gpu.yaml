# @package _global_
# Sized for one 24 GB card. Not tuned.
defaults: [/standard_phases@_global_, _self_]

model: {name: Qwen/Qwen2.5-1.5B-Instruct}
rounds: 4
opponent_pool: null
lora: {r: 32, alpha: 64, depth: 1.0}
phases:
  warm_defender: {steps: 100, batch: 16, lr: 2.0e-4, warmup_steps: 5}
  warm_adversary: {steps: 60, batch: 16, lr: 3.0e-4, warmup_steps: 5}
  grpo:
    steps: 60
    batch: 8
    accumulate: 2
    lr: 5.0e-5
    warmup_steps: 3
    mining: {episodes: 150, queries: 690, covers: 230, keep: 380}
  canary: {min_decisions: 128}
  dpo: {positions: 480, samples: 8, pairs: 2, steps: 60, batch: 16, lr: 1.0e-4}
  mining: {episodes: 100, queries: 240, covers: 80, keep: 50}
  replay:
    steps: 30
    batch: 16
    lr: 5.0e-5
    warmup_steps: 3
    mining: {episodes: 20, queries: 106, covers: 36, keep: 48}
  validation: {episodes: 48}
  evaluation:
    episodes: 240
    side_episodes: 60
    base_episodes: 30
    search: {items: 240, scouting: 1200, transfer: 480}
    learner: {queries: 4800, items: 240, lr: 1.0e-4}
