# Go or no-go on a budget. docs/drugtarget.md has the rules.
defaults:
  - _self_
  - override /algo@_global_.algo: grpo
  - override /judge@_global_.judge: none

name: drugtarget
game: coevo.games.drugtarget.DrugTarget
defender: planner

scenarios: [generated]  # those trained on; the others are met in evaluation only
generated: null  # how many generated targets training has; by default a new one each episode
misleading: 0.15  # the share of them in which cheap assays misread one aspect

budget: 30
steps: 30
noise: 1.0  # multiplies every assay's error
randomise: false  # vary the budget by up to 30% and the noise by up to 50%

early_weight: 0.1  # the share that training keeps of the turns before the sixth finding
menu: true  # list the moves and their costs in the system prompt
max_tokens: 160  # of a move
