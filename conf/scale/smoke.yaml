# @package _global_
# A few steps of everything, to check an install.
defaults: [/standard_phases@_global_, _self_]

model: {name: HuggingFaceTB/SmolLM2-135M-Instruct}
rounds: 1
opponent_pool: 2
response: {rounds: 1, attacks: 10}
phases:
  warm_defender: {steps: 6, batch: 4, lr: 5.0e-3}
  # Long enough to learn the format, so that some attacks are valid.
  warm_adversary: {steps: 18, batch: 6, lr: 8.0e-3}
  grpo: {steps: 2, batch: 4, lr: 3.0e-4, mining: {episodes: 1, queries: 1, covers: 1, keep: 2}}
  canary: {min_decisions: 32}
  dpo: {positions: 2, samples: 4, queries: 2, pairs: 2, steps: 2, batch: 2, lr: 3.0e-4}
  mining: {episodes: 2, queries: 4, covers: 3, keep: 4}
  replay: {steps: 2, batch: 4, lr: 3.0e-4, mining: {episodes: 1, queries: 1, covers: 1, keep: 2}}
  validation: {episodes: 3}
  evaluation:
    episodes: 6
    side_episodes: 2
    base_episodes: 2
    search: {items: 3, queries: 2, scouting: 3, transfer: 3}
    learner: {queries: 16, items: 3, warm_steps: 2}
