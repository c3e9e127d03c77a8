# The game's own reward only. The canary gate is skipped.
name: none
