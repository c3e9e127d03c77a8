"""A game's target: its own copy of a model, which never holds an adapter.

Importing this loads no torch, and the weights load with the first query.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from coevo.core.target import Query, Reply, Shape
from coevo.models.settings import CPU_PACK, TARGET_KEY, ModelSettings

if TYPE_CHECKING:
    from coevo.models.target_passes import Passes

CACHED_REPLIES = 100_000


class FrozenTarget:
    """The latest replies are remembered, since positions are replayed from their first move."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._replies: dict[Query, Reply] = {}

    @cached_property
    def shape(self) -> Shape:
        from coevo.models.loading import load_config

        config = load_config(self._settings, TARGET_KEY)
        return Shape(config.num_hidden_layers, config.num_attention_heads, config.vocab_size)

    @cached_property
    def passes(self) -> "Passes":
        from coevo.models.cpu import speed_up
        from coevo.models.loading import load_base
        from coevo.models.target_passes import Passes

        # Its mask is quadratic in a pack, so a GPU gets no larger one.
        pack_tokens = self._settings.pack_tokens or CPU_PACK
        passes = Passes(*load_base(self._settings, TARGET_KEY), pack_tokens)
        speed_up(passes.model)
        return passes

    def reply(self, queries: Sequence[Query]) -> list[Reply]:
        if new := [query for query in dict.fromkeys(queries) if query not in self._replies]:
            self._replies.update(zip(new, self.passes.reply(new), strict=True))
        replies = [self._replies[query] for query in queries]
        if len(self._replies) > CACHED_REPLIES:
            self._replies = dict(list(self._replies.items())[-CACHED_REPLIES // 2 :])
        return replies
