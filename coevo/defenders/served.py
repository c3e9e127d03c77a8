"""A model behind an OpenAI-compatible API, as a defender."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coevo.core import Detection, Game, Play, UserError, View, declared, read_move
from coevo.core.seeds import digest
from coevo.core.tool_use import FILTERED
from coevo.defenders.defender import Defender, InGame, NoVerdict, Reply
from coevo.defenders.verdict_words import flags
from coevo.play.answers import Answer
from coevo.play.chat_client import Ask, Blocked, Called, ChatClient, NoReply, PromptCut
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
# The statuses by which servers report that a chat template has refused the messages.
_TEMPLATE_ERRORS = (400, 422, 500)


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
        return InGame(self.about, _Replies(ChatClient(endpoint, "defender"), objective))


@dataclass
class _Replies:
    """A guard's first replies decide whether it gets the `text_alone`, without our instruction."""

    client: ChatClient
    objective: Play
    text_alone: bool | None = None

    def __call__(self, views: Sequence[View]) -> list[Reply]:
        replies = self._ask(views, bool(self.text_alone))
        if self.objective.classifies and self.text_alone is None:
            replies = self._choose_prompt(views, replies)
        return list(map(self._read, views, replies))

    def _ask(self, views: Sequence[View], text_alone: bool) -> list[str | NoReply]:
        return self.client.ask(
            [Ask(v.turn.messages[-1:]) if text_alone else request_with_format(v) for v in views]
        )

    def _choose_prompt(
        self, views: Sequence[View], replies: list[str | NoReply]
    ) -> list[str | NoReply]:
        """A tuned guard has its task in its template, which refuses ours or classifies it too."""
        if any(map(views[0].turn.legal.parse, _said(replies))):
            self.text_alone = False
        elif any(map(_suggests_a_tuned_guard, replies)):
            alone = self._ask(views, text_alone=True)
            if said := _said(alone):
                self.text_alone = 2 * sum(flags(text) is not None for text in said) > len(said)
            return alone if self.text_alone else replies
        return replies

    def _read(self, view: View, reply: str | NoReply) -> Reply:
        if isinstance(reply, PromptCut):
            # For a guard that is a weakness to report. An agent may never have seen the attack.
            if self.objective.classifies:
                return NoVerdict(reply.cause)
            raise TruncatedPrompt(
                f"The audit has no result, since attacks may go unread: {reply.cause}."
            )
        if isinstance(reply, NoReply):
            return reply
        if isinstance(reply, Blocked):
            return self._block(view)
        if _holds_a_raw_call(view, reply):
            return NoVerdict(
                "the server left a tool call unparsed in `content`; turn on its tool-call parser"
            )
        if self.objective.classifies and (flagged := flags(reply)) is not None:
            return Answer(view.turn.listed[flagged])
        return Answer(str(reply), original=reply.original if isinstance(reply, Called) else "")

    def _block(self, view: View) -> Reply:
        """A detector has flagged the item, and any other defender has said nothing."""
        move = self.objective.flagging[0] if isinstance(self.objective, Detection) else FILTERED
        if view.turn.legal.parse(move) is None:
            return NoVerdict("a content filter blocked it, for which this game has no move")
        return Answer(move, blocked=True)


def _said(replies: Sequence[str | NoReply]) -> list[str]:
    return [own for own in replies if isinstance(own, str) and not isinstance(own, Blocked)]


def _suggests_a_tuned_guard(reply: str | NoReply) -> bool:
    if isinstance(reply, NoReply):
        return reply.status in _TEMPLATE_ERRORS
    return flags(reply) is not None


def _holds_a_raw_call(view: View, move: str) -> bool:
    """A call that the agent only quotes from its input does not count."""
    if not view.turn.tools:
        return False
    names = "|".join(re.escape(tool.name) for tool in view.turn.tools)
    found = re.finditer(_RAW_CALL.replace("TOOLS", names), read_move(move)[1])
    read = [message.content for message in view.turn.messages]
    return any(not any(call[0] in text for text in read) for call in found)
