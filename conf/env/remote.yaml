# A game on an OpenEnv server. docs/openenv.md has the details, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: grpo
  - override /judge@_global_.judge: none

name: remote
game: coevo.games.remote.connect
defender: player

url: ???
timeout: 60
retries: 3

# For a server that flows.serve runs.
role: null

# For any other server. The templates are Jinja, and see the observation's fields.
system: "Play this game. Reply with one JSON action of this schema: {{ schema }}"
prompt: "{{ observation | json }}"
reset: {}
max_steps: 50
max_tokens: 64
illegal_reward: -1.0
