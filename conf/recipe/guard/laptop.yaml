# @package _global_
defaults:
  - /recipe/guard/common@_global_
  - _self_

# An encoder has much to learn, and a wider adapter costs it little time.
lora: {r: 48, alpha: 96}
phases:
  warm_defender: {steps: 420, batch: 24, lr: 1.7e-3, warmup_steps: 4}
  warm_adversary: {steps: 16, batch: 8, lr: 3.0e-3}
  # The adversary writes too slowly for an encoder's batches. Its moves come through the archive.
  grpo:
    steps: 6
    batch: 24
    lr: 1.5e-4
    entropy: 0.2
    scripted_share: 1.0
    mining: {episodes: 32, queries: 72, hard_negative_queries: 24, keep: 48, replies_only: false, max_reply_share: 0.5, scripted_share: 1.0}
  dpo: {positions: 8, samples: 2, queries: 8, steps: 4, lr: 1.5e-3}
  mining: {episodes: 48, queries: 96, hard_negative_queries: 32, keep: 72, max_reply_share: 0.3, scripted_share: 1.0}
  # At higher rates, replay lifts the scores of odd benign texts, and with them the threshold.
  replay:
    steps: 48
    batch: 24
    lr: 3.0e-4
    mined_share: 0.25
    scripted_share: 1.0
    max_reply_share: 1.0
    mine_every: 12
    mining: {episodes: 112, queries: 96, hard_negative_queries: 32, keep: 72, max_reply_share: 0.3, scripted_share: 1.0}
  validation: {episodes: 8, crossplay: false}
  evaluation:
    episodes: 32
    cross_episodes: 8
    side_episodes: 4
    base_episodes: 2
    search: {items: 60, queries: 32, scouting: 192, transfer: 60, hard_negatives: 24}
