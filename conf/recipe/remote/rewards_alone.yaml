# @package _global_
# What every scale shares. A server need have no script, so the player learns from rewards alone.
phases:
  warm_adversary: {teach: format}
  warm_defender: {teach: format}
  grpo: {rollout_policy: random, spread_by: scenario, lookahead_ticks: 1}
