# @package _global_
defaults:
  - /recipe/siege/common@_global_
  - _self_

env: {brief: true, steps: 2}
phases:
  warm_adversary: {steps: 6, batch: 4}
  grpo: {batch: 2}
  validation: {episodes: 2}
  evaluation: {episodes: 4}
