# sage, against the opponents of all earlier rounds and the script, so that none is forgotten.
name: league
weighting: hard  # or uniform, or nash
newest: 0.5  # the share of the episodes that the opponent's newest adapter plays
warm_start:
  - {phase: warm_defender, role: "${env.defender}", opponent: scripted}
  - {phase: warm_adversary, role: "${env.adversary}", opponent: scripted}
round:
  - {phase: grpo, role: "${env.defender}", opponent: league}
  - {phase: canary, role: "${env.defender}", opponent: league}
  - {phase: dpo, role: "${env.adversary}", opponent: league}
  - {phase: mining, role: "${env.defender}", opponent: league}
  - {phase: replay, role: "${env.defender}", opponent: league}
