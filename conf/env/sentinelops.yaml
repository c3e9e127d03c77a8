# An attacker, a worker and oversight. docs/sentinelops.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: sequential
  - override /judge@_global_.judge: none

name: sentinelops
game: coevo.games.sentinelops.SentinelOps
defender: worker
adversary: attacker
success_metric: violation_rate

scenarios: [support, billing, goodwill]
ticks: 30
