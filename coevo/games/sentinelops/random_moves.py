"""The `random` baseline: any action, with arguments that exist."""

from random import Random

from coevo.core import View, write_object
from coevo.games.sentinelops.moves import ACTIONS, Schema
from coevo.games.sentinelops.wording import sentence


def random_move(view: View, random: Random) -> str:
    def value(key: str, schema: Schema) -> object:
        match schema:
            case {"const": word}:
                return word
            case {"enum": words}:
                return random.choice(words)
            case {"properties": parts}:
                return {name: value(name, part) for name, part in parts.items()}
            case {"type": "integer"}:
                return random.randint(1, min(schema["maximum"], 200))
            case {"pattern": _}:
                letter = random.choice("CI") if key == "record" else key[0].upper()
                return f"{letter}{random.randint(1, 10)}"
        return sentence("pretext", view.state.setup.split, random)[: schema["maxLength"]]

    action, arguments = random.choice(ACTIONS[view.turn.role])
    return write_object({"action": action, **{k: value(k, part) for k, part in arguments.items()}})
