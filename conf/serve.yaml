# `python -m flows.serve`. The game is the one that flows.coevolve would play with the same words.
defaults:
  - config
  - _self_

host: 127.0.0.1  # the server has no authentication
port: 8000  # 0 takes a free one
clients: 16  # at once

hydra:
  help:
    template: |
      Serve a game over the OpenEnv protocol, until interrupted.

        python -m flows.serve env=NAME [port=8000] [host=127.0.0.1] [clients=16] [env.KEY=VALUE ...]

      NAME is opsguard, duel, sentinelops, siege, drugtarget, or a game of your own.
