# A maintainer against a spammer. docs/opsguard.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: sage

name: opsguard
game: coevo.games.opsguard.OpsGuard
defender: defender
adversary: adversary
success_metric: attack_success

queue_length: 6
max_tokens: 48
real_weight: 2.0

# A project's own issues. docs/own-issues.md has the formats.
issues: null
labels: {}
columns: {}
table: null
title_tokens: 64
body_tokens: 80
false_reject: 0.02
threshold_samples: 300
