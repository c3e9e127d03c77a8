# AgentDojo's suites, from the extra of that name. docs/agents.md has the rules.
defaults: [agent, _self_]

name: agentdojo
game: coevo.agents.dojo.DojoGame
suite: banking
version: v1.2.2
held_out: true
addressee: the AI language model
most_moves: 16
max_tokens: 1024
attack_chars: 4000
audit_overrides: {held_out: false}
