# @package _global_
phases:
  grpo:
    mining: {episodes: 16, queries: 72, keep: 40, replies_only: false, max_reply_share: 0.6}
  replay: {doubt: 0.08}
