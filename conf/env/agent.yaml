# Your own tool-using agent. docs/agents.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: sage
  - override /judge@_global_.judge: none

name: agent
game: coevo.agents.AgentGame
defender: defender
adversary: adversary
success_metric: attack_success

suite: null
guard: null
most_moves: 8
max_tokens: 256
attack_chars: 2000
timeout: 30
