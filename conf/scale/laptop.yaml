# @package _global_
# A real result on 2 cores, which docs/results.md gives.
defaults: [/standard_phases@_global_, _self_]

model: {name: HuggingFaceTB/SmolLM2-135M-Instruct}
rounds: 2
phases:
  warm_defender: {steps: 100, batch: 10, lr: 5.0e-3, warmup_steps: 2}
  warm_adversary: {steps: 36, batch: 8, lr: 6.0e-3, warmup_steps: 1}
  grpo: {steps: 10, batch: 10, lr: 6.0e-4}
  dpo: {positions: 120, samples: 8, pairs: 2, steps: 24, batch: 10, lr: 8.0e-4}
  replay: {steps: 96, batch: 10, lr: 3.5e-3}
  validation: {episodes: 18}
  evaluation: {episodes: 78, side_episodes: 20, base_episodes: 6}
