# The control for co-evolution: only the defender learns, against the fixed script.
name: grpo
warm_start:
  - {phase: warm_defender, role: "${env.defender}", opponent: scripted}
round:
  - {phase: grpo, role: "${env.defender}", opponent: scripted}
