# Both sides learn from rewards alone: no script's answer reaches a policy.
phases:
  warm_adversary: {teach: format}
  warm_defender: {teach: format}
  grpo:
    rollout_policy: random
    spread_by: scenario
    mining: null
    entropy: 0.0
    legal_weight: 2.0
    regret: 3.0
    centre: 0.5
    scripted_share: 0.75  # a trained attacker names only the weakness

scales:
  smoke:
    phases:
      warm_adversary: {steps: 4, batch: 16}
      warm_defender: {steps: 4, batch: 16}
      validation: {episodes: 4}
      evaluation: {episodes: 16}
  laptop:
    rounds: 1
    model: {pack_tokens: 1280}
    phases:
      warm_adversary: {steps: 10, batch: 16, lr: 4.0e-3, warmup_steps: 0}
      warm_defender: {steps: 10, batch: 16, lr: 4.0e-3, warmup_steps: 0}
      grpo: {steps: 44, batch: 6, lr: 3.0e-3, by_role: {attacker: {steps: 26}}}
      validation: {episodes: 8}
      evaluation:
        episodes: 40
        cross_episodes: 16
        side_episodes: 8
        base_episodes: 8
        search: {items: 24, queries: 4, scouting: 24, transfer: 24}
        learner: {queries: 320, items: 24, warm_steps: 8}
  gpu:
    phases:
      warm_adversary: {steps: 20, batch: 32}
      warm_defender: {steps: 20, batch: 32}
  # For a 4-bit base on Unsloth, add engine=unsloth model.load_in_4bit=true.
  full:
    model: {name: Qwen/Qwen2.5-0.5B-Instruct}
    rounds: 4
    lora: {r: 16, alpha: 32, dropout: 0.0}
    phases:
      warm_adversary: {steps: 20, batch: 32}
      warm_defender: {steps: 20, batch: 32}
      grpo: {steps: 100, completions: 4, lr: 2.0e-6, beta: 0.04}
