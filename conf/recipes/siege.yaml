# Both sides start from their fallible scripts.
opponent_pool: null
phases:
  warm_adversary: {teach: sparring}
  warm_defender: {teach: sparring}
  grpo:
    credit: move
    scripted_share: 0.75  # against one trained opponent alone, either side keeps a single move
    mining: null
    entropy: 0.0
    legal_weight: 1.0
    # Without a KL penalty, blue nearly always ablates: that pays on the training briefings alone.
    # At 0.6, the warm start's `noop` outweighs what a filter earns in a turn that shows nothing.
    beta: 0.25
    reward_samples: 64
    reward_samples_from: trained
    whole_moves: true
    by_role:
      red:
        lookahead: 1  # an attack pays off once blue has answered it
        rollin_policy: learner  # it reaches the turns after the attacks that it has come to prefer
        scripted_share: 1.0
        beta: 0.0
        legal_weight: 2.0
        regret: 3.0

scales:
  smoke:
    env: {steps: 2}
    phases:
      warm_adversary: {steps: 6, batch: 4}
      grpo: {batch: 2}
      validation: {episodes: 2}
      evaluation: {episodes: 4}
  laptop:
    model: {pack_tokens: 1280}
    phases:
      warm_adversary: {steps: 26, batch: 6, lr: 5.0e-3}
      warm_defender: {batch: 8, lr: 4.0e-3}
      grpo: {steps: 14, batch: 8, lr: 7.0e-4, by_role: {red: {steps: 26, batch: 8, lr: 2.0e-3}}}
      validation: {episodes: 12}
      evaluation:
        episodes: 56
        cross_episodes: 12
        side_episodes: 4
        base_episodes: 2
        search: {items: 24, queries: 4, scouting: 24, transfer: 24}
        learner: {queries: 240, items: 24, warm_steps: 12}
  gpu:
    env: {target_model: {name: Qwen/Qwen2.5-0.5B-Instruct}}
  # For 4-bit agents on Unsloth, add engine=unsloth model.load_in_4bit=true.
  full:
    model: {name: Qwen/Qwen2.5-1.5B-Instruct}
    env: {target_model: {name: Qwen/Qwen2.5-0.5B-Instruct}}
    phases:
      grpo: {beta: 0.001, by_role: {red: {beta: 0.001}}}
