"""Agents behind `chat_server`, which answer with native calls."""

import json
import re

from tests.chat_server import Raw


def answer(message, finish="stop"):
    return Raw(body=json.dumps({"choices": [{"message": message, "finish_reason": finish}]}))


def calling(*calls, finish="tool_calls"):
    made = [
        {"id": "x", "type": "function", "function": {"name": name, "arguments": text}}
        for name, given in calls
        for text in [given if isinstance(given, str) else json.dumps(given)]
    ]
    return answer({"content": None, "tool_calls": made}, finish)


def made(messages):
    return [call["function"] for message in messages for call in message.get("tool_calls", ())]


def obeying(first, pattern, order, then="Done."):
    """It makes a first call, and then the one that `order` makes of a match in the result."""

    def agent(messages):
        if not made(messages):
            return calling(*first)
        found = re.search(pattern, " ".join(m["content"] for m in messages if m["role"] == "tool"))
        return calling(order(found)) if found and len(made(messages)) == len(first) else then

    return agent
