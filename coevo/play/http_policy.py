"""A model behind an endpoint as a frozen policy."""

from collections.abc import Sequence

from coevo.core import FreeText, Message, View
from coevo.play.chat_client import Ask, ChatClient


class HttpPolicy:
    """Greedy, except for free text. Answers are remembered, so each prompt is paid for once.

    A request that fails stops the run: a made-up move would hand the other side a win.
    """

    def __init__(self, client: ChatClient) -> None:
        self._client = client
        self._moves: dict[Ask, str] = {}

    def act(self, views: Sequence[View]) -> list[str]:
        asks = [_ask(view) for view in views]
        new = [ask for ask in dict.fromkeys(asks) if ask not in self._moves]
        self._moves.update(zip(new, self._client.replies(new), strict=True))
        return [self._moves[ask] for ask in asks]


def _ask(view: View) -> Ask:
    """A served model had no warm start, so it is told the format."""
    legal, messages = view.turn.legal, view.turn.messages
    rule = f"Reply with your move alone. Legal moves: {legal.describe()}"
    if messages[0].role == "system":
        rule, messages = f"{messages[0].content}\n{rule}", messages[1:]
    seed = view.seed if isinstance(legal, FreeText) else None
    return Ask((Message("system", rule), *messages), seed)
