# The defaults are this game's algorithm.
scales:
  laptop:
    rounds: 3
    phases:
      # For an algorithm whose adversary learns by GRPO: as many queries as its DPO has.
      grpo:
        by_role:
          adversary: {steps: 24, batch: 5, completions: 8, lr: 2.0e-3, schedule: constant}
      replay: {steps: 78}
      evaluation: {cross_episodes: 18, side_episodes: 12, by_role: {adversary: {episodes: 18}}}
