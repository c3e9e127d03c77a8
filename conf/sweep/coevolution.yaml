# @package _global_
# Did co-evolution help? Three arms of three seeds, each attacked by a fresh best response.
best_response: true
warm_starts: ${hydra:sweep.dir}/warm_starts
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      algo: grpo_replay,sage,league
