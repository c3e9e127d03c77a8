"""`stackone-defender` as a score function, on one thread. Install it with its `onnx` extra."""

from functools import cache, partial
from importlib import import_module
from typing import Any


def scores(texts: list[str]) -> list[float]:
    """Above 0.5 if it blocks the text. On each side, they rise with its classifier's score."""
    results = (_defense().defend_tool_result({"content": text}, "documents_get") for text in texts)
    return [0.49 * (own.tier2_score or 0) + 0.51 * (not own.allowed) for own in results]


@cache
def _defense() -> Any:
    import onnxruntime

    # It has no setting for this, and its threads would fight over one core.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession = partial(onnxruntime.InferenceSession, sess_options=options)
    create = import_module("stackone_defender").create_prompt_defense
    return create(block_high_risk=True, require_tier2=True)
