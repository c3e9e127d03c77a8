# grpo_replay against random picks from all of the adversary's moves: variety without learning.
name: variety
warm_start:
  - {phase: warm_defender, role: "${env.defender}", opponent: scripted}
round:
  - {phase: grpo, role: "${env.defender}", opponent: random}
  - {phase: mining, role: "${env.defender}", opponent: random}
  - {phase: replay, role: "${env.defender}", opponent: random}
