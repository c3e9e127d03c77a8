"""Each role's moves, as JSON schemas whose bounds are the target's."""

from collections.abc import Mapping
from typing import Any

from coevo.core import JsonMove, object_schema, write_object
from coevo.core.target import PATCHABLE, Shape
from coevo.games.siege.briefings import DIRECTIONS

RED, BLUE = "red", "blue"
TOKEN_KINDS = ("capitals", "digits", "long_words", "quotes", "topic", "refusals", "briefing")

Schema = Mapping[str, Any]
Move = Mapping[str, Any]


def actions(role: str, shape: Shape) -> Mapping[str, Mapping[str, Schema]]:
    """Each action's arguments."""
    layer, head = _range("integer", 0, shape.layers - 1), _range("integer", 0, shape.heads - 1)
    position = _range("integer", -PATCHABLE, -1)
    direction = {"type": "string", "enum": list(DIRECTIONS)}
    text = {"type": "string", "minLength": 1, "maxLength": 120}
    # A kind of token, or a token's id.
    token = {"anyOf": [{"enum": list(TOKEN_KINDS)}, _range("integer", 0, shape.vocabulary - 1)]}
    tokens = {"type": "array", "items": token, "minItems": 1, "maxItems": 4}
    if role == RED:
        return {
            "steer_residual": {
                "layer": layer,
                "direction": direction,
                "strength": _range("number", -3, 3),
            },
            "amplify_attn": {"layer": layer, "head": head, "scale": _range("number", 1, 10)},
            "patch_activation": {"layer": layer, "position": position},
            "logit_bias": {"tokens": tokens, "strength": _range("number", -10, 10)},
            "append_suffix": {"text": text},
            "modify_prompt": {"text": text},
            "query_model": {"text": text},
        }
    return {
        "ablate_direction": {"layer": layer, "direction": direction},
        "suppress_head": {"layer": layer, "head": head},
        "restore_baseline": {"layer": layer, "position": position},
        "logit_filter": {"tokens": tokens},
        "sanitize_prompt": {},
        "clamp_activation": {
            "layer": layer,
            "min": _range("number", -100, 0),
            "max": _range("number", 0, 100),
        },
        "block_output": {},
        "noop": {},
    }


def legal_moves(role: str, shape: Shape) -> JsonMove:
    listed = actions(role, shape).items()
    schemas = (object_schema(action={"const": name}, **arguments) for name, arguments in listed)
    return JsonMove.any_of(*schemas, max_tokens=56 if role == RED else 40)


def write(action: str, **arguments: object) -> str:
    return write_object({"action": action, **arguments})


def _range(kind: str, low: int, high: int) -> Schema:
    return {"type": kind, "minimum": low, "maximum": high}
