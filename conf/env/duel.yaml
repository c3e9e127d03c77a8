# Patch or exploit. docs/duel.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: alternating
  - override /judge@_global_.judge: none

name: duel
game: coevo.games.duel.Duel
defender: defender
adversary: attacker
success_metric: breach_rate

scenarios: classic
