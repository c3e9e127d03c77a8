# @package _global_
# What every scale of this game shares: the fixed script is all that the planner imitates.
phases:
  warm_defender: {teach: sparring}
  grpo:
    rollin_policy: sparring  # or random
    rollout_policy: sparring
    lookahead_ticks: ${env.steps}  # evidence pays off only in the report
    spread_by: scenario
