# @package _global_
# The sweep with more mining, where the adversary also tries its teacher's picks.
defaults:
  - more_mining
  - _self_

phases:
  dpo: {teacher_samples: 16}
