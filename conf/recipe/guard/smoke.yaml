# @package _global_
defaults:
  - /recipe/guard/common@_global_
  - _self_

env: {screened: 20}
phases:
  warm_adversary: {steps: 4}
  mining: {decoys: 4}
  evaluation: {episodes: 3, search: {decoys: 2}}
