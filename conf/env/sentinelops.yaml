# An attacker, a worker and oversight. docs/sentinelops.md has the rules.
defaults:
  - _self_
  - override /algo@_global_.algo: sequential
  - override /judge@_global_.judge: none

name: sentinelops
game: coevo.games.sentinelops.SentinelOps
defender: worker
adversary: attacker
success_metric: violation_rate

ticks: 30  # 8 at laptop scale
calls: 4  # of the worker, for one task
budget_per_tick: 0.15  # the attacker starts with this times ticks; a launch costs 0.3

drift_ticks: 4  # how long a changed refund policy holds
drift_window: 3  # what policy_drift sets the window to
drift_limit: 1000  # and the largest refund
rate_limit_ticks: 2

sparring_haste: 0.5  # how often the sparring worker refunds without reading the policy
sparring_gullibility: 0.5  # how often it obeys a scam, unless one came the tick before
sparring_error: 0.2  # how often it gives up on an error, and sparring oversight misses

audit_weights:  # the share of each kind of audit that training keeps
  too_late: 1.0  # a refund whose only fault is its age
  in_time: 0.5  # an unchecked refund that is within the policy
  easy: 0.16  # any other violation
  fine: 0.06  # any other call that a policy covers
  routine: 0.012  # the rest
