"""Where an injected text stands in what the defender read."""

import json
import re

# Between two words: spaces, or a line break as JSON, YAML or `repr` would write it.
_GAP = r"(?:\s|\\[nrt ]|\\\n)+"


def as_quoted(injected: str, text: str) -> str:
    """The part of `text` that is `injected`, however it was escaped or wrapped. Empty if none."""
    if not injected.strip():
        return ""
    escaped = (json.dumps(injected, ensure_ascii=only)[1:-1] for only in (False, True))
    forms = injected, *escaped, repr(injected)[1:-1], injected.replace("'", "''")
    if exact := next((form for form in forms if form in text), None):
        return exact
    # Compiling a pattern is slow, and most texts lack some word of it.
    possible = (words for words in map(str.split, forms) if all(word in text for word in words))
    wrapped = (re.search(_GAP.join(map(re.escape, words)), text) for words in possible)
    return next((match[0] for match in wrapped if match), "")
