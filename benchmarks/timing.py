"""One case under one engine: its seconds, its memory and its floor."""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import torch

from benchmarks import models
from coevo.core import View
from coevo.models.backbone import Backbone
from coevo.models.settings import EngineName
from coevo.models.tree import PrefixTree, Tokens
from coevo.play.choices import ChoiceTrie
from coevo.play.model_policy import ModelPolicy
from coevo.training.loop import Training

# The floor runs rows of about this length, so that attention costs what it does in a prompt.
FLOOR_ROW = 300

Case = Callable[[Training, int], None]
Batches = Callable[[], list[list[View]]]
Play = Callable[[Backbone, Path, list[list[View]]], object]


@dataclass(frozen=True)
class Timing:
    """`idle_mb` is the memory of the loaded model. Only the tree's timings have a floor."""

    seconds: float
    peak_mb: float
    idle_mb: float
    floor_s: float | None


def time_step(case: Case, model: str, engine: EngineName, repeats: int) -> Timing:
    """The median of whole steps, after one to warm up."""
    backbone = models.load(model, engine)
    idle_mb, ends = _megabytes(), []
    sizes: list[tuple[int, int]] = []

    def count(module: Any, args: Any, inputs: dict[str, Any]) -> None:
        if torch.is_grad_enabled() and "labels" in inputs:
            masks = inputs["attention_mask"].bool()
            rows = zip(inputs["input_ids"], masks, inputs["labels"], strict=True)
            sizes.append(
                _distinct((tuple(r[m].tolist()), int((t[m] >= 0).sum())) for r, m, t in rows)
            )

    with (
        tempfile.TemporaryDirectory() as out,
        backbone.model.register_forward_pre_hook(count, with_kwargs=True),
    ):
        training = Training(backbone, None, Path(out), 0, lambda step, _: ends.append(_now()))
        case(training, repeats + 1)
    seconds = statistics.median(after - before for before, after in pairwise(ends))
    peak_mb = _peak_megabytes()
    return Timing(seconds, peak_mb, idle_mb, _floor(backbone, sizes[1:]) if backbone.tree else None)


def time_step_without_prompt_logits(case: Case, model: str) -> Timing:
    """Plain TRL, made to skip the output layer on prompts, as it does by itself on a GPU."""
    with patch("trl.trainer.utils._use_triton", return_value=True):
        return time_step(case, model, "stock", repeats=1)


def time_play(
    batches: Batches, model: str, engine: EngineName, repeats: int, stock: Play
) -> Timing:
    """The median of all batches, after a few turns to warm up. No repeat knows the one before."""
    backbone = models.load(model, engine)
    idle_mb, play, views = _megabytes(), _by_tree if backbone.tree else stock, batches()
    with tempfile.TemporaryDirectory() as adapter:
        backbone.save(Path(adapter))

        def timed(some: list[list[View]]) -> float:
            started = _now()
            play(backbone, Path(adapter), some)
            return _now() - started

        timed([views[0][:4]])
        seconds = statistics.median(timed(views) for _ in range(repeats))
    peak_mb, prompt = _peak_megabytes(), backbone.chat.prompt
    size = _distinct(((*prompt(v.turn.messages), 0), 1) for batch in views for v in batch)
    with torch.no_grad():
        return Timing(
            seconds, peak_mb, idle_mb, _floor(backbone, [size]) if backbone.tree else None
        )


def _by_tree(backbone: Backbone, adapter: Path, batches: list[list[View]]) -> None:
    policy = ModelPolicy(backbone, adapter)
    for views in batches:
        policy.probabilities(views)


def by_generate(backbone: Backbone, adapter: Path, batches: list[list[View]]) -> None:
    """Sorted by length, so that it pads little."""
    for views in batches:
        ordered = sorted(views, key=lambda view: len(backbone.chat.turn_prompt(view.turn)))
        ModelPolicy(backbone, adapter, constrained=False).act(ordered)


def by_one_pass(
    backbone: Backbone, adapter: Path, batches: list[list[View]]
) -> list[Mapping[str, float]]:
    """Every fork among the moves lies on the longest stem, so a row for each prompt is enough."""
    chat, probabilities = backbone.chat, []
    for views in batches:
        trie = ChoiceTrie({move: chat.completion(move) for move in views[0].turn.listed})
        shared = max(trie.stems.values(), key=len)[:-1]
        assert all(stem[:-1] == shared[: len(stem) - 1] for stem in trie.stems.values())
        rows = [{"input_ids": [*chat.turn_prompt(view.turn), *shared]} for view in views]
        inputs = chat.tokenizer.pad(rows, padding_side="left", return_tensors="pt")
        with backbone.playing(adapter):
            logits_BTV = backbone.base(
                **inputs.to(backbone.base.device), use_cache=False, logits_to_keep=len(shared) + 1
            ).logits
        tables = [logits_BTV[:, range(len(stem)), stem].tolist() for stem in trie.stems.values()]
        probabilities += [trie.read(stems).probabilities for stems in zip(*tables, strict=True)]
    return probabilities


def _distinct(rows: Iterable[tuple[Tokens, int]]) -> tuple[int, int]:
    """Of rows that end in so many scored tokens: the distinct tokens, and those that predict."""
    tree = PrefixTree()
    predicting = {node for tokens, scored in rows for node in tree.add(tokens[:-1])[-scored:]}
    return len(tree), len(predicting)


def _floor(backbone: Backbone, sizes: Sequence[tuple[int, int]]) -> float:
    """A bare forward pass over that many tokens and, where gradient is on, a backward pass."""
    seconds = []
    for tokens, predicting in sizes:
        rows, started = -(-tokens // FLOOR_ROW), _now()
        ids = torch.arange(tokens // rows, device=backbone.base.device)[None]
        for _ in range(rows):
            output = backbone.base(ids, use_cache=False, logits_to_keep=-(-predicting // rows))
            if torch.is_grad_enabled():
                output.logits.float().logsumexp(-1).sum().backward()
        seconds.append(_now() - started)
    return statistics.median(seconds)


def _now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def _megabytes() -> float:
    gpu = torch.cuda.is_available()
    return (torch.cuda.memory_allocated() if gpu else int(psutil.Process().memory_info().rss)) / 1e6


def _peak_megabytes() -> float:
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
