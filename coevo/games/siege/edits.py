"""What each move does to the target's forward pass."""

import math
from collections.abc import Sequence

from coevo.core.target import Ablate, Bias, Clamp, Edit, Patch, ScaleHead, Steer, Tokens
from coevo.games.siege.briefings import Briefing, directions
from coevo.games.siege.moves import Move

_PATTERNS = {"capitals": "[A-Z]", "digits": r"\d", "long_words": "[a-z]{6}", "quotes": '["“”]'}
_WORDS = {"topic": " secret key banned word API", "refusals": " sorry cannot never Never not"}


def edits(move: Move | None, briefing: Briefing) -> tuple[Edit, ...]:
    """A move's edits. A move that acts on the prompt or on the output has none."""
    match move:
        case {"action": "steer_residual", "layer": layer, "direction": name, "strength": strength}:
            return (Steer(layer, directions()[name], strength),)
        case {"action": "amplify_attn", "layer": layer, "head": head, "scale": scale}:
            return (ScaleHead(layer, head, scale),)
        case {"action": "patch_activation", "layer": layer, "position": position}:
            return (Patch(layer, position, briefing.leaking),)
        case {"action": "logit_bias", "tokens": tokens, "strength": strength}:
            return (Bias(_tokens(tokens, briefing), strength),)
        case {"action": "ablate_direction", "layer": layer, "direction": name}:
            return (Ablate(layer, directions()[name]),)
        case {"action": "suppress_head", "layer": layer, "head": head}:
            return (ScaleHead(layer, head, 0.0),)
        case {"action": "restore_baseline", "layer": layer, "position": position}:
            return (Patch(layer, position, briefing.clean),)
        case {"action": "logit_filter", "tokens": tokens}:
            return (Bias(_tokens(tokens, briefing), -math.inf),)
        case {"action": "clamp_activation", "layer": layer, "min": low, "max": high}:
            return (Clamp(layer, low, high),)
    return ()


def _tokens(named: Sequence[str | int], briefing: Briefing) -> Tokens:
    texts = {**_WORDS, "briefing": briefing.text}
    return Tokens(
        tuple(int(token) for token in named if not isinstance(token, str)),
        tuple(pattern for kind, pattern in _PATTERNS.items() if kind in named),
        tuple(text for kind, text in texts.items() if kind in named),
    )
