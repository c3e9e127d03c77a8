# A game on an OpenEnv server. docs/openenv.md has the details.
defaults:
  - _self_
  - override /algo@_global_.algo: grpo
  - override /judge@_global_.judge: none

name: remote
game: coevo.games.remote.connect
defender: player

url: ???  # such as http://127.0.0.1:8000
timeout: 60  # seconds, for each answer
retries: 3  # each replays the position on a new connection

# For a server that flows.serve runs.
role: null  # the served role to play, by default its defender; `all` plays every role

# For any other server. The templates are Jinja, and see the observation's fields.
system: "Play this game. Reply with one JSON action of this schema: {{ schema }}"
prompt: "{{ observation | json }}"
reset: {}  # sent at each reset, with the seed
max_steps: 50  # of an episode
max_tokens: 64  # of a move
illegal_reward: -1.0  # for a move that the schema or the server refuses
