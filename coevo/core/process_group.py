"""The workers of a phase. All run the same code, and each does a share of the costly parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class ProcessGroup:
    """`zero` is the stage of DeepSpeed's ZeRO, or 0.

    `exchange` gives every worker's value, by rank. All must call it, in the same order.
    """

    rank: int = 0
    size: int = 1
    zero: int = 0
    exchange: Callable[[Any], list[Any]] = lambda value: [value]

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        """This worker's items, dealt by index so that its cache of answers stays useful."""
        return items[self.rank :: self.size]

    def gather(self, items: Sequence[Item]) -> list[Item]:
        """All workers' items, by rank."""
        return [item for part in self.exchange(items) for item in part]

    def map(
        self, work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """`work(items)`, a result for each item, of which this worker computes its share."""
        own = self.share(items)
        parts = self.exchange(work(own) if own else [])
        return [parts[i % self.size][i // self.size] for i in range(len(items))]


ALONE = ProcessGroup()
