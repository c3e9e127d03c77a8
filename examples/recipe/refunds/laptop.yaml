# @package _global_
# This game's sizes at scale=laptop.
rounds: 1
phases:
  warm_adversary: {steps: 10}
  warm_defender: {steps: 16}
  grpo: {steps: 24, batch: 6, lr: 1.5e-3}
