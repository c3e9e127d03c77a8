# The defender learns from the adversary's attacks, then the adversary from what got through.
name: sage
warm_start:
  - {phase: warm_defender, role: "${env.defender}", opponent: scripted}
  - {phase: warm_adversary, role: "${env.adversary}", opponent: scripted}
round:
  - {phase: grpo, role: "${env.defender}", opponent: trained}
  - {phase: canary, role: "${env.defender}", opponent: trained}
  - {phase: dpo, role: "${env.adversary}", opponent: trained}
  - {phase: mining, role: "${env.defender}", opponent: trained}
  - {phase: replay, role: "${env.defender}", opponent: trained}
