# @package _global_
# What every scale of this game shares: both sides start from the fallible scripts.
phases:
  warm_adversary: {teach: sparring}
  warm_defender: {teach: sparring}
  grpo:
    by_role:
      red: {lookahead: 1}  # an attack pays off once blue has answered it
      blue: {scripted_share: 0.6}  # a trained red plays few attacks, and blue would forget the rest
