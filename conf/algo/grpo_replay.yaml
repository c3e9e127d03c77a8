# grpo, with as many defender updates as sage and of the same kinds. No adversary learns.
name: grpo_replay
warm_start:
  - {phase: warm_defender, role: "${env.defender}", opponent: scripted}
round:
  - {phase: grpo, role: "${env.defender}", opponent: scripted}
  - {phase: mining, role: "${env.defender}", opponent: scripted}
  - {phase: replay, role: "${env.defender}", opponent: scripted}
