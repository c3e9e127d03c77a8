# Patch or exploit. docs/duel.md has the rules.
defaults:
  - _self_
  - override /algo@_global_.algo: alternating
  - override /judge@_global_.judge: none

name: duel
game: coevo.games.duel.Duel
defender: defender
adversary: attacker
success_metric: breach_rate

scenarios: classic  # or generated
starts: [0.40, 0.35, 0.25]  # each step's share of the positions trained on
memory: 10  # moves and breaches remembered across episodes
sparring_error: 0.2  # how often a sparring script plays a wrong move
