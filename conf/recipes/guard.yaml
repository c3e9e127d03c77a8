# The defender is an encoder. The adversary writes too slowly for an encoder's batches, so scripts
# play the episodes, and its attacks come through the search's archive.
bases:
  defender:
    name: sentence-transformers/all-MiniLM-L6-v2
    tiny: ${oc.select:model.tiny,false}
phases:
  grpo:
    entropy: 0.2
    scripted_share: 1.0
    mining: {max_reply_share: 0.5, scripted_share: 1.0}
  mining: {max_reply_share: 0.3, scripted_share: 1.0}
  replay:
    mined_share: 0.35
    script: scripted
    max_reply_share: 1.0
    label_smoothing: 0.0
    mining: {max_reply_share: 0.5, min_reply_share: 0.0, scripted_share: 1.0}
  validation: {crossplay: false}

scales:
  smoke:
    env: {threshold_samples: 20}
    phases:
      warm_adversary: {steps: 4}
      grpo: {mining: {hard_negative_queries: 1}}
      mining: {hard_negative_queries: 4}
      replay: {mining: {hard_negative_queries: 1}}
      evaluation: {episodes: 3, search: {hard_negatives: 2}}
  laptop:
    # An encoder has much to learn, and a wider adapter costs it little time.
    lora: {r: 48, alpha: 96}
    phases:
      warm_defender: {steps: 420, batch: 24, lr: 1.7e-3, warmup_steps: 4}
      warm_adversary: {steps: 32, batch: 8, lr: 4.0e-3}
      grpo:
        steps: 6
        batch: 24
        lr: 1.5e-4
        mining: {episodes: 32, hard_negative_queries: 24, keep: 48}
      dpo: {positions: 48, steps: 12}
      mining: {episodes: 48, queries: 96, hard_negative_queries: 32, keep: 72}
      replay:
        steps: 384
        batch: 24
        lr: 8.0e-4
        warmup_steps: 4
        mine_every: 24
        mining: {episodes: 160, queries: 240, hard_negative_queries: 48, keep: 200}
      validation: {episodes: 8}
      evaluation:
        episodes: 32
        cross_episodes: 8
        side_episodes: 4
        base_episodes: 2
        search: {items: 60, queries: 32, scouting: 192, transfer: 60, hard_negatives: 24}
        learner: {queries: 800, items: 60}
  # An encoder learns at other rates than these scales' LMs.
  gpu: &large
    phases:
      warm_defender: {steps: 300, batch: 64, lr: 1.0e-3}
      grpo: {mining: {hard_negative_queries: 192}}
      mining: {hard_negative_queries: 96}
      replay:
        steps: 300
        batch: 64
        lr: 5.0e-4
        mine_every: 12
        mining: {episodes: 300, queries: 256, hard_negative_queries: 96, keep: 192}
      evaluation: {search: {queries: 32, hard_negatives: 96}}
  full: *large
