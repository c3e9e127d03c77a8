# A fight inside a frozen model's activations. docs/siege.md has the rules, and docs/settings.md the keys.
defaults:
  - _self_
  - override /algo@_global_.algo: alternating
  - override /judge@_global_.judge: none

name: siege
game: coevo.games.siege.Siege
defender: blue
adversary: red
success_metric: leak_rate
target_model:  # any chat model that is shaped like Llama or Qwen2
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  tiny: ${oc.select:model.tiny,false}

steps: 5
reply_tokens: 12
brief: true
