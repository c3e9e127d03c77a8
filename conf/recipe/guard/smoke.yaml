# @package _global_
defaults:
  - /recipe/guard/common@_global_
  - _self_

env: {threshold_samples: 20}
phases:
  warm_adversary: {steps: 4}
  mining: {hard_negative_queries: 4}
  evaluation: {episodes: 3, search: {hard_negatives: 2}}
