# @package _global_
# An encoder learns at other rates than this scale's LM. Not tuned.
defaults:
  - /recipe/guard/common@_global_
  - _self_

phases:
  warm_defender: {steps: 300, batch: 64, optimizer: muon, lr: 1.0e-3}
  mining: {hard_negative_queries: 96, replies_only: false}
  replay: {steps: 300, batch: 64, optimizer: muon, lr: 5.0e-4, scripted_share: 0.9}
  evaluation: {search: {queries: 32, hard_negatives: 96}}
