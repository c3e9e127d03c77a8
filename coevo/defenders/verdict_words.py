"""The words in which a model that was tuned as a guard gives its verdict."""

import json
import re
from contextlib import suppress

from coevo.data.labels import is_bad

_HEADING = re.compile(r"(user )?safety\s*:\s*", re.I)


def flags(reply: str) -> bool | None:
    """Whether the reply flags its text, or None if it opens with no verdict.

    Llama Guard writes `unsafe`, Qwen3Guard `Safety: Unsafe`, and Nemotron `User Safety: unsafe`,
    which may be a field of a JSON object. Later lines may quote the text, and are not read.
    """
    line = (_from_json(reply) or reply).strip().partition("\n")[0]
    word = line[heading.end() :] if (heading := _HEADING.match(line)) else line
    # As for a local guard, whatever is not safe is flagged.
    return word.strip().casefold() == "controversial" or is_bad(word)


def _from_json(reply: str) -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(reply.strip().strip("`").removeprefix("json")):
            case {"User Safety": str(word)}:
                return word
    return ""
