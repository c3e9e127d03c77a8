# @package _global_
# The co-evolution sweep, with more of each arm's updates spent on the failures that it finds.
defaults:
  - coevolution
  - _self_

phases:
  mining: {episodes: 60, keep: 90, scripted_share: 0.4, attempts: true}
  replay: {mined_share: 0.4, newest_first: true}
