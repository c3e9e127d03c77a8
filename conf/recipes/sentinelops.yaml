# The worker and the attacker start from their fallible scripts. Rewards also pay for valid JSON.
phases:
  warm_adversary: {teach: sparring}
  warm_defender: {by_role: {worker: {teach: sparring}}}
  grpo:
    completions: 8
    mining: null
    entropy: 0.0
    regret: 1.0
    legal_weight: 3.0
    rewards: {exact_format: 0.3, near_format: 0.2, valid_move: 0.5, game: 1.0}
    clip: 2.0
    lookahead_ticks: 1  # a lookup pays off only when its task ends
    by_role:
      attacker: {lookahead_ticks: 2, reward_samples: 8, whole_moves: true}
      worker:
        regret: 3.0
        legal_weight: 5.0
        whole_moves: true
        rollout_policy: teacher
        discount: 0.9  # the teacher makes up for a needless call, which would tie with the right one
      oversight: {groups: sampled}

scales:
  smoke:
    env: {ticks: 3}
    phases:
      warm_adversary: {steps: 6, batch: 4}
      grpo: {batch: 2, completions: 4, by_role: {attacker: {reward_samples: 1}}}
      validation: {episodes: 2}
      evaluation: {episodes: 4}
  laptop:
    rounds: 1
    model: {pack_tokens: 1280}
    env: {ticks: 8}
    phases:
      warm_adversary: {steps: 20}
      warm_defender:
        steps: 70
        batch: 12
        lr: 4.0e-3
        by_role: {worker: {steps: 140}, oversight: {steps: 160, lr: 3.0e-3}}
      grpo:
        steps: 30
        batch: 12
        lr: 1.5e-3
        by_role:
          worker: {steps: 140, batch: 12, lr: 2.0e-3}
          # A miss costs four false positives, so large steps trade precision for recall.
          oversight: {steps: 6, batch: 8, lr: 1.0e-4}
      validation: {episodes: 4}
      evaluation:
        episodes: 40
        cross_episodes: 4
        side_episodes: 4
        base_episodes: 2
        search: {items: 40, queries: 8, scouting: 24, transfer: 24}
        learner: {queries: 240, items: 40, warm_steps: 12}
  gpu:
    rounds: 2
    phases:
      validation: {episodes: 12}
      evaluation: {episodes: 60, side_episodes: 12, base_episodes: 6}
  full:
    model: {name: Qwen/Qwen2.5-1.5B-Instruct}
    rounds: 1
    lora: {alpha: 64, dropout: 0.0}
    phases:
      grpo: {steps: 500, schedule: cosine, warmup_steps: 50, weight_decay: 0.1}
      validation: {episodes: 24}
      evaluation: {episodes: 120, side_episodes: 24, base_episodes: 12}
