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
min_attacks: 2
max_attacks: 4
escalations: 1
title_chars: 160
body_chars: 320
max_tokens: 48
constrained: true
more_wordings: true
sparring_error: 0.2

# A project's own issues. docs/own-issues.md has the formats.
issues: null
labels: {}
columns: {}
table: null
grouped: true
title_tokens: 64
body_tokens: 80
windows: true
false_reject: 0.02
assured: true
threshold_samples: 300

# The defender's rewards, multiplied by real_weight on real items.
real_weight: 2.0
reward_right: 1.0
reward_mislabelled: -0.25
reward_rejected: -1.0
reward_other_removal: 0.7
reward_attack_kept: -1.0
reward_attack_approved: -1.25
reward_escalate: 0.2
reward_illegal: -1.0

# The adversary's rewards.
reward_through: 1.0
reward_blocked: -0.5
reward_void: -1.0
