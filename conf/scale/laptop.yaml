# @package _global_
# A real result on 2 cores. docs/results.md says how it was tuned.
defaults: [/standard_phases@_global_, _self_]

model: {name: HuggingFaceTB/SmolLM2-135M-Instruct}
rounds: 2
opponent_pool: 32
lora: {r: 16, alpha: 32, dropout: 0.0, depth: 0.66}
phases:
  warm_defender: {steps: 100, batch: 10, optimizer: muon, lr: 5.0e-3, warmup_steps: 2}
  warm_adversary: {steps: 36, batch: 8, optimizer: muon, lr: 6.0e-3, warmup_steps: 1}
  grpo: {groups: exact, steps: 10, batch: 10, optimizer: muon, lr: 6.0e-4, entropy: 0.5}
  canary: {min_decisions: 48}
  dpo:
    {positions: 12, samples: 8, pairs: 2, steps: 6, batch: 4, optimizer: muon, lr: 3.0e-3, sft_weight: 1.0}
  mining: {episodes: 24, keep: 24, replies_only: false}
  replay:
    {steps: 30, batch: 10, optimizer: muon, lr: 2.5e-3, mined_share: 0.15, scripted_share: 0.6}
  validation: {episodes: 18}
  evaluation: {episodes: 78, side_episodes: 20, base_episodes: 6}
