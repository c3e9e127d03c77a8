# @package _global_
# Both sides start from the sparring scripts, so that the rewards have something to teach.
rounds: 1
phases:
  warm_adversary: {teach: sparring, steps: 10}
  warm_defender: {teach: sparring, steps: 16}
  grpo:
    steps: 24
    batch: 6
    lr: 1.5e-3
    explore: 0.4
    centre: 0.8
    by_role:
      cheat: {lookahead: 1}  # a claim pays off once the clerk has answered it
