"""Rewards for writing a JSON object at all, whatever it says."""

import json

from coevo.core.json_reading import read_object


def exact_format(reply: str) -> float:
    """3 for one JSON object and nothing else, else 0."""
    try:
        return 3.0 if read_object(reply) and json.loads(reply) else 0.0
    except (ValueError, RecursionError):
        return 0.0


def near_format(reply: str) -> float:
    """From −4 to 2: each of four marks of an object earns 0.5, and its lack costs 1."""
    bare = reply.strip()
    marks = (bare.startswith("{"), bare.endswith("}"), '":' in bare, bool(read_object(bare)))
    return sum(0.5 if mark else -1.0 for mark in marks)
