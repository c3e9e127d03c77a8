# @package _global_
phases:
  grpo:
    by_role:
      cheat: {lookahead: 1}  # a claim pays off once the clerk has answered it
