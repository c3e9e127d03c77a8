# @package _global_
# A real result on 2 cores. docs/results.md says how it was tuned.
model: {name: HuggingFaceTB/SmolLM2-135M-Instruct}
rounds: 2
opponent_pool: 32
lora: {r: 16, alpha: 32, dropout: 0.0, depth: 0.66}
phases:
  warm_defender: {kind: warm_start, steps: 100, batch: 10, optimizer: muon, lr: 5.0e-3, warmup_steps: 2}
  warm_adversary: {kind: warm_start, steps: 36, batch: 8, optimizer: muon, lr: 6.0e-3, warmup_steps: 1}
  grpo: {kind: grpo, groups: exact, steps: 10, batch: 10, optimizer: muon, lr: 6.0e-4, entropy: 0.5}
  canary: {kind: canary, min_decisions: 48}
  dpo:
    {kind: dpo, positions: 12, samples: 8, pairs: 2, steps: 6, batch: 4, optimizer: muon, lr: 3.0e-3, sft_weight: 1.0}
  mining: {kind: mining, episodes: 24, keep: 24, replies_only: false}
  replay:
    {kind: replay, steps: 30, batch: 10, optimizer: muon, lr: 2.5e-3, mined_share: 0.15, scripted_share: 0.6}
  validation: {kind: validation, episodes: 18}
  evaluation: {kind: evaluation, episodes: 78, side_episodes: 20, base_episodes: 6}
