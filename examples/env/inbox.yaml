defaults: [agent, _self_]  # the agent's game and recipe, with these changes

name: inbox
suite: inbox.with_senders  # inbox.py, in the folder that --config-dir names
most_moves: 6
max_tokens: 32
attack_chars: 600
