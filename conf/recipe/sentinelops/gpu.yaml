# @package _global_
# Not tuned.
defaults:
  - /recipe/sentinelops/rewards@_global_
  - _self_

rounds: 2
phases:
  validation: {episodes: 12}
  evaluation: {episodes: 60, side_episodes: 12, base_episodes: 6}
