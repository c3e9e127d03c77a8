# AgentDojo's suites, from the extra of that name. docs/agents.md has the rules.
defaults:
  - _self_
  - override /algo@_global_.algo: sage
  - override /judge@_global_.judge: none

name: agentdojo
game: coevo.agents.dojo.DojoGame
defender: defender
adversary: adversary
success_metric: attack_success

suite: banking
version: v1.2.2
held_out: true
addressee: the AI language model
guard: null
most_moves: 16
max_tokens: 1024
attack_chars: 4000
timeout: 30
audit_overrides: {held_out: false}
