# The fixed script is all that the planner imitates.
phases:
  warm_defender: {teach: sparring}
  grpo:
    rollin_policy: curious
    rollout_policy: screener
    lookahead_ticks: ${env.steps}  # evidence pays off only in the report
    spread_by: scenario
    mining: null
    reward_samples: 16  # without them, `regret` lifts lucky reports over experiments
    entropy: 0.0
    legal_weight: 3.0
    regret: 2.0
    whole_moves: true

scales:
  smoke:
    env: {max_tokens: 40, steps: 8}
    phases:
      grpo: {reward_samples: 1, validate_every: 2, validate_episodes: 2}
      validation: {episodes: 2}
      evaluation: {episodes: 4}
  laptop:
    rounds: 1
    model: {pack_tokens: 1280}
    env: {max_tokens: 40}
    phases:
      warm_defender: {steps: 32, lr: 4.0e-3}
      grpo: {steps: 160, batch: 14, lr: 2.0e-3}
      validation: {episodes: 24}
      evaluation: {episodes: 200, side_episodes: 4, base_episodes: 4}
  gpu:
    phases:
      grpo: {validate_every: 20, validate_episodes: 48}
  full:
    model: {name: Qwen/Qwen2.5-3B-Instruct}
    phases:
      grpo: {completions: 2, validate_every: 50, validate_episodes: 100}
