# @package _global_
rounds: 3
phases:
  grpo:
    mining: {episodes: 16, queries: 72, keep: 40, replies_only: false, max_reply_share: 0.6}
  replay:
    steps: 78
    label_smoothing: 0.08
    script: teacher
    scripted_share: 1.0
    max_reply_share: 0.5
    mining: {min_reply_share: 0.6}
  evaluation: {cross_episodes: 18, side_episodes: 12, by_role: {adversary: {episodes: 18}}}
