# @package _global_
defaults:
  - /recipe/siege/common@_global_
  - _self_

rounds: 2
opponent_pool: null
model: {pack_tokens: 1280}
env: {brief: true}
phases:
  warm_adversary: {teach: sparring, steps: 26, batch: 6, lr: 5.0e-3}
  warm_defender: {steps: 100, batch: 8, lr: 4.0e-3}
  grpo:
    steps: 14
    batch: 8
    lr: 7.0e-4
    entropy: 0.0
    legal_weight: 1.0
    # Unanchored, blue nearly always ablates: that pays on the training briefings alone.
    # At 0.6, the warm start's `noop` outweighs what a filter earns in a turn that shows nothing.
    beta: 0.25
    reward_samples: 64
    reward_samples_from: trained
    explore: 0.0
    whole_moves: true
    by_role:
      # Each round reaches the turns that follow the attacks which it has come to prefer.
      red:
        rollin_policy: learner
        scripted_share: 1.0
        steps: 26
        batch: 8
        lr: 2.0e-3
        beta: 0.0
        legal_weight: 2.0
        regret: 3.0
  validation: {episodes: 12}
  evaluation:
    episodes: 56
    cross_episodes: 12
    side_episodes: 4
    base_episodes: 2
    search: {items: 24, queries: 4, scouting: 24, transfer: 24}
