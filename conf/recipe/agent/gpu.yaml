# @package _global_
# Not tuned.
defaults:
  - /recipe/agent/common@_global_
  - _self_

phases:
  evaluation: {search: {queries: 32}}
