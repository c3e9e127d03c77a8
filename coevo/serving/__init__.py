"""A game as an OpenEnv server. It needs the extra `openenv`."""
