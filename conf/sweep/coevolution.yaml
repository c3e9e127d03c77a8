# @package _global_
# Did co-evolution help? Three arms of three seeds, each attacked by a fresh best response.
best_response: true
warm_starts: ${hydra:sweep.dir}/warm_starts
# The comparison rests on the best response's episodes, so each run's own evaluation is short.
phases:
  evaluation:
    episodes: 21
    base_episodes: 2
    cross_episodes: 9
    by_role:
      adversary: {episodes: 6, side_episodes: 2}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      algo: grpo_replay,sage,league
