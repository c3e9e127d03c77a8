# @package _global_
defaults:
  - /recipe/sentinelops/rewards@_global_
  - _self_

env: {ticks: 3}
phases:
  warm_adversary: {steps: 6, batch: 4}
  grpo: {batch: 2, completions: 4}
  validation: {episodes: 2}
  evaluation: {episodes: 4}
