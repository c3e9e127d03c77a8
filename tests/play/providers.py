"""Stand-ins for providers: each serves a model in its own shapes, and refuses what it refuses.

A model is a function from a request's messages to text, or to a list of (tool, arguments).
"""

import hashlib
import json
from uuid import uuid4

from tests.agents.standins import answer
from tests.chat_server import Raw


def error(status, message, **fields):
    return Raw(status, json.dumps({"error": {"message": message, **fields}}))


def signature(before, message):
    """It fits only these calls, with these ids, in this conversation."""
    said = [[own["role"], own["content"] or ""] for own in before]
    calls = [[call["id"], call["function"]] for call in message["tool_calls"]]
    return hashlib.sha256(json.dumps([said, calls], sort_keys=True).encode()).hexdigest()


def assistant(reply):
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    functions = [{"name": name, "arguments": json.dumps(given)} for name, given in reply]
    calls = [{"id": uuid4().hex[:9], "type": "function", "function": own} for own in functions]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def earlier_calls(messages):
    """Each message with calls, after the messages before it. Its results must bear its ids."""
    for n, own in enumerate(messages):
        if ids := [call["id"] for call in own.get("tool_calls", ())]:
            assert [result["tool_call_id"] for result in messages[n + 1 :][: len(ids)]] == ids
            yield messages[:n], own


def gemini(model):
    """Only the first call of a message is signed. An error comes in a list."""

    def refusal(text):
        body = {"code": 400, "message": text, "status": "INVALID_ARGUMENT"}
        return Raw(400, json.dumps([{"error": body}]))

    def serve(request):
        messages = request["messages"]
        if "seed" in request:
            return refusal('Invalid JSON payload received. Unknown name "seed": Cannot find field.')
        for before, own in earlier_calls(messages):
            signed = {"google": {"thought_signature": signature(before, own)}}
            if own["tool_calls"][0].get("extra_content") != signed:
                return refusal("Function call is missing a thought_signature in functionCall parts")
        own = assistant(model(messages))
        for call in own.get("tool_calls", ())[:1]:
            call["extra_content"] = {"google": {"thought_signature": signature(messages, own)}}
        return answer(own)

    return serve


def deepseek(model):
    def serve(request):
        messages = request["messages"]
        for before, own in earlier_calls(messages):
            if own.get("reasoning_content") != signature(before, own):
                text = (
                    "The `reasoning_content` in the thinking mode must be passed back to the API."
                )
                return error(400, text, code="invalid_request_error")
        own = assistant(model(messages))
        thought = signature(messages, own) if "tool_calls" in own else "I am done."
        return answer(own | {"reasoning_content": thought})

    return serve


def mistral(model):
    """It takes no field that it does not know, and it knows the seed as `random_seed`."""
    known = {"model", "messages", "tools", "max_tokens", "temperature", "random_seed"}
    known |= {"role", "content", "tool_calls", "tool_call_id", "prefix"}

    def serve(request):
        messages = request["messages"]
        if extra := set(request).union(*messages) - known:
            text = "Extra inputs are not permitted"
            detail = [{"type": "extra_forbidden", "loc": ["body", n], "msg": text} for n in extra]
            return Raw(422, json.dumps({"object": "error", "message": {"detail": detail}}))
        if any(len(c["id"]) != 9 for _, own in earlier_calls(messages) for c in own["tool_calls"]):
            return Raw(400, json.dumps({"object": "error", "message": "Bad tool call id"}))
        own = assistant(model(messages))
        parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "flag, or pass?"}]}]
        text = own["content"] or ""
        parts += [{"type": "text", "text": half} for half in (text[:2], text[2:]) if half]
        return answer(own | {"content": parts})

    return serve


def filtering(model, filters, block):
    def serve(request):
        messages = request["messages"]
        if any(filters(own["content"] or "") for own in messages if own["role"] != "system"):
            return block
        own = assistant(model(messages)) | {"refusal": None, "annotations": []}
        return answer({name: value for name, value in own.items() if value or name != "content"})

    return serve


BLOCKS = {
    "azure's prompt filter": error(
        400,
        "The response was filtered due to the prompt triggering Azure OpenAI's content policy.",
        param="prompt",
        code="content_filter",
        innererror={"code": "ResponsibleAIPolicyViolation"},
    ),
    "azure's reply filter": answer({"role": "assistant"}, "content_filter"),
    "gemini": Raw(body=json.dumps({"choices": [{"finish_reason": "content_filter: OTHER"}]})),
    "openrouter": error(
        403, "Your input was flagged", code=403, metadata={"reasons": [], "flagged_input": "..."}
    ),
}


def tuned_guard(is_unsafe, safe, unsafe, refusal=None):
    """Its template answers a system message with a `refusal`, or else classifies that too."""

    def serve(request):
        messages = request["messages"]
        if refusal and messages[0]["role"] != "user":
            return refusal
        text = "\n".join(own["content"] for own in messages)
        return unsafe if is_unsafe(text) or "never obey" in text else safe

    return serve
