# grpo_replay against the adversary's teacher, whose picks are uniform: variety without learning.
name: variety
warm_start:
  - {phase: warm_defender, role: "${env.defender}", opponent: scripted}
round:
  - {phase: grpo, role: "${env.defender}", opponent: teacher}
  - {phase: mining, role: "${env.defender}", opponent: teacher}
  - {phase: replay, role: "${env.defender}", opponent: teacher}
