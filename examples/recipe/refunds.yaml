# @package _global_
# Where this game's algorithm differs from the defaults, at every scale.
phases:
  # Both sides start from the sparring scripts, so that the rewards have something to teach.
  warm_adversary: {teach: sparring}
  warm_defender: {teach: sparring}
  grpo:
    mining: null
    explore: 0.4
    centre: 0.8
    by_role:
      cheat: {lookahead: 1}  # a claim pays off once the clerk has answered it
