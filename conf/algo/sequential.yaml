# Each role learns in turn, against the others' scripts.
name: sequential
warm_start:
  - {phase: warm_adversary, role: "${env.adversary}", opponent: scripted}
  - {phase: warm_defender, role: "*", opponent: scripted}
round:
  - {phase: grpo, role: "*", opponent: scripted}
