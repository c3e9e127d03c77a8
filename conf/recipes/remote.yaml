# A server need have no script, so the player learns from rewards alone.
phases:
  warm_adversary: {teach: format}
  warm_defender: {teach: format}
  grpo:
    rollout_policy: random
    spread_by: scenario
    lookahead_ticks: 1
    mining: null
    entropy: 0.4
    legal_weight: 0.2
    explore: 0.4
    centre: 0.8

scales:
  laptop:
    rounds: 1
    phases:
      warm_adversary: {steps: 12, batch: 16, lr: 4.0e-3, warmup_steps: 0}
      warm_defender: {steps: 12, batch: 16, lr: 4.0e-3, warmup_steps: 0}
      grpo: {steps: 40, batch: 6, lr: 1.5e-3}
      validation: {episodes: 12}
      evaluation: {episodes: 60, side_episodes: 8, base_episodes: 8}
