# @package _global_
# What every scale of this game shares: no script's answer reaches a policy.
phases:
  warm_adversary: {teach: format}
  warm_defender: {teach: format}
  grpo: {rollout_policy: random, spread_by: scenario}
