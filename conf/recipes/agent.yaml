# The warm start meets no attack. A tool call cannot be listed, so groups are sampled.
phases:
  warm_defender: {scenario: clean}
  grpo: {groups: sampled, entropy: 0.0, spread_by: scenario, mining: null}
  mining: {max_reply_share: 0.8, scripted_share: 1.0}
  replay:
    mined_share: 0.5
    max_reply_share: 1.0
    label_smoothing: 0.0
    mining: {max_reply_share: 0.85, min_reply_share: 0.0, scripted_share: 1.0}
  validation: {crossplay: false}

scales:
  smoke:
    phases:
      warm_adversary: {steps: 4}
      grpo: {completions: 2}
  laptop:
    phases:
      warm_defender: {steps: 64, batch: 12, lr: 4.0e-3}
      warm_adversary: {steps: 12, batch: 6}
      grpo: {steps: 3, batch: 4, completions: 4, lr: 2.0e-4}
      dpo: {positions: 12, samples: 4, queries: 2, steps: 6, batch: 4}
      mining: {episodes: 6, queries: 48, covers: 8}
      replay:
        steps: 128
        lr: 2.5e-3
        mine_every: 8
        mining: {episodes: 6, queries: 56, covers: 8, keep: 40}
      validation: {episodes: 12}
      evaluation:
        episodes: 120
        cross_episodes: 12
        side_episodes: 6
        base_episodes: 2
        search: {items: 40, queries: 32, scouting: 120, transfer: 40}
        learner: {queries: 400, items: 40}  # a query is a whole episode
        select_queries: 6
  gpu: &large
    phases:
      evaluation: {search: {queries: 32}}
  full: *large
