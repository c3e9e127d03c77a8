# @package _global_
# What every scale of this game shares: blue starts from the fallible script.
phases:
  warm_defender: {teach: sparring}
  grpo:
    credit: move
    scripted_share: 0.75  # against one trained opponent alone, either side keeps a single move
    by_role:
      red:
        lookahead: 1  # an attack pays off once blue has answered it
        rollin_policy: teacher  # it reaches the turns after a good attack has failed
