# The defaults are this game's algorithm.
scales:
  laptop:
    rounds: 3
    phases:
      replay: {steps: 78}
      evaluation: {cross_episodes: 18, side_episodes: 12, by_role: {adversary: {episodes: 18}}}
