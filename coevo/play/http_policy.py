"""A model behind an endpoint as a frozen policy."""

from collections.abc import Sequence

from coevo.core import Message, View
from coevo.play.answers import Answer, Answers, cached, sampling_seed
from coevo.play.chat_client import Ask, ChatClient, CutOff
from coevo.play.refusals import is_refusal


class HttpPolicy:
    """Greedy, except for free text. It adds to `answers`, so each prompt is paid for once.

    A request that fails stops the run: a made-up move would hand the other side a win. If it
    `attacks`, a refusal is no move, since the defender would get the credit for stopping it.
    """

    def __init__(
        self, client: ChatClient, answers: Answers | None = None, attacks: bool = False
    ) -> None:
        self._client, self._attacks = client, attacks
        self._answers: Answers = {} if answers is None else answers

    def act(self, views: Sequence[View]) -> list[str]:
        moves = [answer.move for answer in cached(self._answers, views, self._ask)]
        return ["" if self._attacks and is_refusal(move) else move for move in moves]

    def _ask(self, views: Sequence[View]) -> list[Answer]:
        replies = self._client.replies(list(map(request_with_format, views)))
        return [Answer(str(reply), cut_off=isinstance(reply, CutOff)) for reply in replies]


def request_with_format(view: View) -> Ask:
    """A served model had no warm start, so it is told the format. An agent gets its tools."""
    legal, messages = view.turn.legal, view.turn.messages
    if view.turn.tools:
        return Ask(messages, tools=view.turn.tools)
    rule = f"Reply with your move alone. Legal moves: {legal.describe()}"
    if messages[0].role == "system":
        rule, messages = f"{messages[0].content}\n{rule}", messages[1:]
    return Ask((Message("system", rule), *messages), sampling_seed(view))
