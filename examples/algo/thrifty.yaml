# @package _global_
# The defender learns from rewards that charge for an investigation, and is then drilled.
defaults:
  - /phase@phases.drill: drill
  - _self_

algo:
  name: thrifty
  warm_start:
    - {phase: warm_defender, role: "${env.defender}"}
  round:
    - {phase: grpo, role: "${env.defender}"}
    - {phase: drill, role: "${env.defender}"}
phases:
  grpo:
    rewards: {game: 1.0, thrift: 0.25}
    terms:
      thrift: {_target_: thrift.Thrift, move: investigate}
