# @package _global_
# The exploring sweep, where attacks cannot crowd real items out of the mined failures.
defaults:
  - exploring
  - _self_

phases:
  mining: {max_reply_share: 0.6}
