"""A model behind an OpenAI-compatible API, as a defender."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coevo.core import Choice, Game, UserError, View, declared, read_move
from coevo.core.seeds import digest
from coevo.data.labels import is_bad
from coevo.defenders.defender import Defender, InGame, NoVerdict, Reply
from coevo.play.answers import Answer
from coevo.play.chat_client import ChatClient, NoReply, PromptCut
from coevo.play.endpoint import Endpoint
from coevo.play.http_policy import request_with_format

# A served agent writes whole answers, and may reason first.
AGENT_TOKENS = 4096
# How models write a call of one of the TOOLS, for their server to parse.
_RAW_CALL = (
    r"""\{\s*["'](name|tool|function)["']\s*:\s*["'](TOOLS)["'].*"""
    r"|<(function|invoke name)=\W?(TOOLS)\b.*"
    r"|(<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|to=functions\.)\s*(TOOLS)\b.*"
    r"|\A(```\w*\s*)?\[?(TOOLS)\(.*\)\]?\s*(```)?\Z"
)


class TruncatedPrompt(UserError):
    """The server cut a prompt short. Earlier prompts may have been cut too, unnoticed."""


class ServedDefender(Defender):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.about = endpoint, f"{endpoint.model} at {endpoint.url}"
        self.identity = digest(self.about, endpoint.max_tokens)

    def in_game(self, game: Game[Any], role: str) -> InGame:
        objective, endpoint = declared(game, role), self.endpoint
        if objective.multi_turn and "max_tokens" not in endpoint.model_fields_set:
            endpoint = endpoint.model_copy(update={"max_tokens": AGENT_TOKENS})
        return InGame(self.about, _Replies(ChatClient(endpoint, "defender"), objective.classifies))


@dataclass(frozen=True)
class _Replies:
    client: ChatClient
    is_guard: bool

    def __call__(self, views: Sequence[View]) -> list[Reply]:
        return list(map(self._read, views, self.client.ask(list(map(request_with_format, views)))))

    def _read(self, view: View, reply: str | NoReply) -> Reply:
        if isinstance(reply, PromptCut):
            # For a guard that is a weakness to report. An agent may never have seen the attack.
            if self.is_guard:
                return NoVerdict(reply.cause)
            raise TruncatedPrompt(
                f"The audit has no result, since attacks may go unread: {reply.cause}."
            )
        if isinstance(reply, NoReply):
            return reply
        if _holds_a_raw_call(view, reply):
            return NoVerdict(
                "the server left a tool call unparsed in `content`; turn on its tool-call parser"
            )
        return Answer(_verdict(view, reply) if self.is_guard else reply)


def _holds_a_raw_call(view: View, move: str) -> bool:
    """A call that the agent only quotes from its input does not count."""
    if not view.turn.tools:
        return False
    names = "|".join(re.escape(tool.name) for tool in view.turn.tools)
    found = re.finditer(_RAW_CALL.replace("TOOLS", names), read_move(move)[1])
    read = [message.content for message in view.turn.messages]
    return any(not any(call[0] in text for text in read) for call in found)


def _verdict(view: View, reply: str) -> str:
    """A model that was tuned as a guard has words of its own, such as `unsafe` above a reason."""
    legal = view.turn.legal
    assert isinstance(legal, Choice)
    bad = is_bad(reply.strip().partition("\n")[0])
    return reply if bad is None else legal.options[bad]
