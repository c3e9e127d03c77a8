# @package _global_
defaults:
  - /recipe/agent/common@_global_
  - _self_

phases:
  warm_adversary: {steps: 4}
  grpo: {completions: 2}
