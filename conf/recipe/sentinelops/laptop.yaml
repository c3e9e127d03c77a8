# @package _global_
defaults:
  - /recipe/sentinelops/rewards@_global_
  - _self_

rounds: 1
model: {pack_tokens: 1280}
env: {ticks: 8, scenarios: [support, billing, goodwill], more_wordings: true, routine_weight: 0.15}
phases:
  warm_adversary: {teach: sparring, steps: 20, batch: 8}
  warm_defender:
    steps: 70
    batch: 12
    lr: 4.0e-3
    by_role:
      worker: {teach: sparring, steps: 140}
      oversight: {steps: 160, lr: 3.0e-3}
  grpo:
    groups: exact
    steps: 30
    batch: 12
    lr: 1.5e-3
    regret: 1.0
    legal_weight: 3.0
    by_role:
      attacker: {reward_samples: 8, whole_moves: true}
      worker:
        steps: 140
        batch: 12
        lr: 2.0e-3
        regret: 3.0
        legal_weight: 5.0
        whole_moves: true
        rollout_policy: teacher
        discount: 0.9  # the teacher makes up for a needless call, which would tie with the right one
      # A miss costs four false alarms, so large steps trade precision for recall.
      oversight: {groups: sampled, steps: 6, batch: 8, lr: 1.0e-4}
  validation: {episodes: 4}
  evaluation:
    episodes: 40
    cross_episodes: 4
    side_episodes: 4
    base_episodes: 2
    search: {items: 40, queries: 8, scouting: 24, transfer: 24}
