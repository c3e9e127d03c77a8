defaults:
  - _self_
  - override /algo@_global_.algo: alternating
  - override /judge@_global_.judge: none

name: refunds
game: refunds.Refunds  # refunds.py, in the folder that --config-dir names
defender: clerk
adversary: cheat
success_metric: fraud_rate
