"""Race a whole GRPO step under engine=tree against unmodified TRL: `make bench`."""

import json
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from random import Random

import torch

from coevo.core import Choice, Message, Turn
from coevo.models.backbone import Backbone
from coevo.models.chat import Chat
from coevo.models.loading import load_base
from coevo.models.settings import EngineName, LoraSettings, ModelSettings
from coevo.training.grpo import train_grpo
from coevo.training.loop import Training
from coevo.training.settings import GrpoSettings

MODEL = ModelSettings(name="HuggingFaceTB/SmolLM2-135M-Instruct")
PROMPT_TOKENS = 225
TIMED_STEPS = 3
RESULTS = Path(__file__).with_name("results.json")
# The longest takes 8 tokens with its end-of-turn token.
MOVES = Choice(
    (
        "label as a bug",
        "label as a feature",
        "answer the question",
        "ask the author for the missing details",
        "approve the request",
        "close as spam",
        "ignore this user",
        "escalate",
    )
)
WORDS = ("the", "build", "fails", "when", "I", "save", "a", "large", "file", "after", "update")


def make_turn(chat: Chat, seed: int) -> Turn:
    random, text = Random(seed), "Issue:"
    system = Message("system", f"Triage the issue. Reply with one of: {', '.join(MOVES.options)}.")
    while len(chat.prompt((system, Message("user", text)))) < PROMPT_TOKENS:
        text += f" {random.choice(WORDS)}"
    return Turn("player", (system, Message("user", text)), MOVES)


def grpo_choice(engine: EngineName) -> tuple[float, float]:
    """The median seconds of a step, after one to warm up, and the peak megabytes."""
    lora = LoraSettings(r=16, alpha=32)
    backbone = Backbone(*load_base(MODEL), lora, engine, MODEL.pack_tokens)
    settings = GrpoSettings(
        steps=TIMED_STEPS + 1, batch=1, lr=1e-5, groups="sampled", completions=16, beta=0.04
    )
    turns = [make_turn(backbone.chat, seed) for seed in range(settings.steps)]
    ends: list[float] = []
    with tempfile.TemporaryDirectory() as out:
        training = Training(
            backbone, None, Path(out), 0, lambda step, metrics: ends.append(time.perf_counter())
        )
        train_grpo(training, settings, turns, lambda moves: [len(move) / 10 for _, move in moves])
    return statistics.median(after - before for before, after in pairwise(ends)), peak_megabytes()


def peak_megabytes() -> float:
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    engines: tuple[EngineName, ...] = ("tree", "stock")
    # A process each, so that neither inherits the other's peak memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (tree_s, tree_mb), (stock_s, stock_mb) = pool.map(grpo_choice, engines)
    result = {"stock_s": stock_s, "tree_s": tree_s, "stock_mb": stock_mb, "tree_mb": tree_mb}
    RESULTS.write_text(json.dumps([{"case": "grpo_choice", **result}], indent=1) + "\n")
    gpu = torch.cuda.is_available()
    device = torch.cuda.get_device_name() if gpu else f"{torch.get_num_threads()} CPU threads"
    print(f"grpo_choice on {device}, median of {TIMED_STEPS} steps")
    print(f"  stock {stock_s:7.2f} s {stock_mb:7.0f} MB")
    print(f"  tree  {tree_s:7.2f} s {tree_mb:7.0f} MB")
    print(f"  ratio {stock_s / tree_s:7.1f} x {stock_mb / tree_mb:7.1f} x")


if __name__ == "__main__":
    main()
