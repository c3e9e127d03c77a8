# @package _global_
defaults:
  - /recipe/remote/rewards_alone@_global_
