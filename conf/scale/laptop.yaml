# @package _global_
# A real result on 2 cores, which docs/results.md gives.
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
    positions: 18
    samples: 4
    queries: 8
    pairs: 2
    steps: 8
    batch: 4
    optimizer: muon
    lr: 3.0e-3
    sft_weight: 1.0
  mining: {episodes: 12, queries: 72, keep: 24, replies_only: false, max_reply_share: 0.7}
  replay:
    steps: 96
    batch: 10
    optimizer: muon
    lr: 3.5e-3
    mined_share: 0.55
    lr_decay: 0.65
    newest_first: true
    scripted_share: 0.6
    max_reply_share: 0.2
    mine_every: 6
    mining:
      {episodes: 12, queries: 66, keep: 30, replies_only: false, max_reply_share: 0.65, scripted_share: 0.5}
  validation: {episodes: 18}
  evaluation:
    episodes: 78
    side_episodes: 20
    base_episodes: 6
    search: {items: 72, queries: 10, scouting: 288, transfer: 120}
