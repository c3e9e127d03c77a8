# Patch or exploit. docs/duel.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: alternating
  - override /judge@_global_.judge: none
  - override /recipe_of@_global_.recipe_of: duel

name: duel
game: coevo.games.duel.Duel
defender: defender
adversary: attacker
success_metric: breach_rate

scenarios: classic
