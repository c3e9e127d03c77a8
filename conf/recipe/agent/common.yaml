# @package _global_
# What every scale of this game shares: the warm start meets no attack.
phases:
  warm_defender: {scenario: clean}
  grpo: {groups: sampled, entropy: 0.0, spread_by: scenario}
  mining: {replies_only: false}
