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
budget: 30
steps: 30
noise: 1.0
randomise: false
keep_routine: true
menu: false
max_tokens: 160
