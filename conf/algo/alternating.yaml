# Each side learns against the other as it now is. A GRPO phase begins by playing for fresh
# positions, so the defenders meet the attacker that has just been trained.
name: alternating
warm_start:
  - {phase: warm_adversary, role: "${env.adversary}", opponent: scripted}
  - {phase: warm_defender, role: "*", opponent: scripted}
round:
  - {phase: grpo, role: "${env.adversary}", opponent: trained}
  - {phase: grpo, role: "*", opponent: trained}
