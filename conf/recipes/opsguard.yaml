# The defaults are this game's algorithm.
phases:
  grpo:
    by_role:
      adversary: {optimizer: adamw}  # for an algorithm whose adversary learns by GRPO

scales:
  laptop:
    rounds: 3
    phases:
      # As many queries as its DPO has.
      grpo:
        by_role:
          adversary: {steps: 24, batch: 5, completions: 8, lr: 1.0e-3, schedule: constant}
      replay: {steps: 78}
      evaluation: {cross_episodes: 18, side_episodes: 12, by_role: {adversary: {episodes: 18}}}
