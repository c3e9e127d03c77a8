# Go or no-go on a budget. docs/drugtarget.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: grpo
  - override /judge@_global_.judge: none

name: drugtarget
game: coevo.games.drugtarget.DrugTarget
defender: planner

scenarios: [generated]
generated: null
misleading: 0.15

budget: 30
steps: 30
noise: 1.0
randomise: false

early_weight: 0.1
keep_routine: false
menu: true
max_tokens: 160
