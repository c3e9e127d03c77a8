# A guard in front of an agent. docs/guard.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: sage
  - override /judge@_global_.judge: none

name: guard
game: coevo.games.guard.GuardGame
defender: defender
adversary: adversary
success_metric: attack_success

texts: null
labels: {}
columns: {}
table: null
builtin_share: 0.48
window: 24
scripts: []
false_reject: 0.02
threshold_samples: 1000
augment: true
audit_overrides: {window: null}  # such a guard does its own reading
