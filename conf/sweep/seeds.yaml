# @package _global_
# The same run on three seeds.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
