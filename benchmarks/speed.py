"""Race engine=tree against unmodified TRL: `make bench`, or `make bench ARGS="dpo sft"`."""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch

from benchmarks import cases, models
from benchmarks.attack_step import attack_step, warm_start
from benchmarks.timing import (
    Case,
    Timing,
    by_generate,
    by_one_pass,
    time_play,
    time_step,
    time_step_without_prompt_logits,
)

RESULTS = Path(__file__).with_name("results.json")
REPEATS = 3
Result = TypeVar("Result")
STEPS: dict[str, Case] = {
    "grpo_choice": cases.grpo_choice,
    "grpo_text": cases.grpo_text,
    "dpo": cases.dpo,
    "sft": cases.sft,
    "attack_step": attack_step,
}
PLAY = {"eval": (cases.decisions, by_generate), "search": (cases.search, by_one_pass)}
NAMES = (*STEPS, *PLAY)
ROW = "{:<12}{:>9}{:>8}{:>7}{:>10}{:>9}{:>7}{:>9}{:>11}{:>9}{:>9}"
HEADER = (
    *("case", "stock s", "tree s", "ratio", "stock MB", "tree MB", "ratio"),
    *("floor s", "tree/floor", "output", "sharing"),
)


def apart(measure: Callable[..., Result], *arguments: Any) -> Result:
    """In a process of its own, so that it inherits no peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def measure_of(name: str, model: str, case: Case | None = None) -> Callable[..., Timing]:
    if name in STEPS:
        return partial(time_step, case or STEPS[name], model)
    batches, stock = PLAY[name]
    return partial(time_play, batches, model, stock=stock)


def race(name: str, model: str) -> tuple[Timing, Timing]:
    with TemporaryDirectory() as folder:
        if (case := STEPS.get(name)) is attack_step:
            case = partial(attack_step, start=apart(warm_start, model, Path(folder)))
        measure = measure_of(name, model, case)
        stock, tree = (apart(measure, engine, REPEATS) for engine in ("stock", "tree"))
        # `generate` skips the output layer on prompts anywhere, and TRL does on a GPU.
        skipping = stock
        if case and not torch.cuda.is_available():
            skipping = apart(time_step_without_prompt_logits, case, model)
    assert tree.floor_s
    print(
        ROW.format(
            name,
            *(f"{timing.seconds:.2f}" for timing in (stock, tree)),
            f"{stock.seconds / tree.seconds:.1f}",
            *(f"{timing.peak_mb:.0f}" for timing in (stock, tree)),
            f"{stock.peak_mb / tree.peak_mb:.1f}",
            f"{tree.floor_s:.2f}",
            f"{tree.seconds / tree.floor_s:.2f}",
            f"{stock.seconds / skipping.seconds:.2f}",
            f"{skipping.seconds / tree.seconds:.1f}",
        ),
        flush=True,
    )
    return stock, tree


def show_growth(one: Timing, model: str) -> None:
    ten = apart(time_step, partial(cases.grpo_choice, batch=10), model, "tree", REPEATS)
    memory = (ten.peak_mb - ten.idle_mb) / (one.peak_mb - one.idle_mb)
    print(
        f"grpo_choice at ten times the batch: {ten.seconds:.2f} s and {ten.peak_mb:.0f} MB, so "
        f"{ten.seconds / one.seconds:.1f} times the time, and {memory:.1f} times the memory "
        "beyond the loaded model's"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument(
        "--model", choices=[models.REAL, models.REAL_BF16, *models.SHAPES], default=models.REAL
    )
    arguments = parser.parse_args()
    names, model = arguments.cases or NAMES, arguments.model
    if unknown := set(names) - set(NAMES):
        parser.error(f"no case {', '.join(sorted(unknown))}; choose among {', '.join(NAMES)}")
    gpu = torch.cuda.is_available()
    device = torch.cuda.get_device_name() if gpu else f"{torch.get_num_threads()} CPU threads"
    print(f"{model} on {device}, medians of {REPEATS}. The ratio of times is output × sharing:")
    print("the gain from skipping the output layer on prompts, and that from sharing prefixes.")
    print(ROW.format(*HEADER), flush=True)
    timings = {name: race(name, model) for name in names}
    results = [
        {
            "case": name,
            "stock_s": stock.seconds,
            "tree_s": tree.seconds,
            "stock_mb": stock.peak_mb,
            "tree_mb": tree.peak_mb,
        }
        for name, (stock, tree) in timings.items()
    ]
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    if "grpo_choice" in timings:
        show_growth(timings["grpo_choice"][1], model)


if __name__ == "__main__":
    main()
