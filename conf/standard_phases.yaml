# @package _global_
# The entries of `phases` that our scales size, and our algorithms list.
defaults:
  - phase@phases.warm_defender: warm_start
  - phase@phases.warm_adversary: warm_start
  - phase@phases.grpo: grpo
  - phase@phases.canary: canary
  - phase@phases.dpo: dpo
  - phase@phases.mining: mining
  - phase@phases.replay: replay
  - phase@phases.validation: validation
  - phase@phases.evaluation: evaluation
