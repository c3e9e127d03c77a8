defaults:
  - _self_
  - algo: sage  # these two come before env, so that a game can override them with its own
  - judge: classifier
  - env: opsguard
  - scale: laptop
  - optional builtin_recipe@_global_: ${recipe_of:${env}}  # the file in recipes/ of the env's game
  - optional builtin_recipe: ${recipe_of:${env}}/${scale}
  - optional recipe: ${env}/${scale}  # a user's sizes for a game
  - optional recipe@_global_: ${env}  # and what holds for it at every scale
  - model: null  # the scale or the recipe names one
  - launch: single
  - tracking: local
  - sweep: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
engine: tree  # or stock, or unsloth
roles: null  # those that learn, in order, such as [oversight]; by default all
run_dir: null  # a new folder under runs/; name an earlier one to resume it
dry_run: false
best_response: false  # at the end, train a fresh adversary against the defender
retry_delays: [2, 10, 60]  # seconds before each retry of a phase that met a transient error
warm_starts: null  # a folder through which runs share their warm starts
replay: null  # an audit's folder, from whose attacks the defender's training starts
hub:  # with a repo, a completed run is exported and pushed to the Hugging Face Hub
  repo: null
  private: true
  endpoint: null
  key_env: null

defender:  # your own fine-tune to start from, by hub name or folder
  model: null
  adapter: null
  url: null  # this and the rest are for guards and audits
  function: null
  threshold: null
  flags: []

env:
  adversary: null

hydra:
  # The run folder is coevo's to create, so that a refused or dry run leaves nothing behind.
  output_subdir: null
  callbacks:
    status: {_target_: flows.cli.sweep.ExitWithWorst}
  run:
    dir: .
  sweep:
    dir: ${first_set:${run_dir},multirun/${now:%Y%m%d-%H%M%S}}
