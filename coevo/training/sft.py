"""Supervised training on moves."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from datasets import Dataset
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import DataCollatorForLanguageModeling

from coevo.core import Turn
from coevo.models.classifier import Classifier
from coevo.training import classifying
from coevo.training.loop import Training
from coevo.training.settings import TrainSettings
from coevo.training.trl_bridge import IGNORED, WEIGHTS, WeightedSFTTrainer

# A move, or several with their shares.
Target = str | Mapping[str, float]


def train_sft(
    training: Training,
    settings: TrainSettings,
    examples: Sequence[tuple[Turn, Target]],
    count: int | None = None,
) -> None:
    """Learn the moves in the order given, never the prompts, which hold the opponent's text.

    Each is read a batch before its step, so `examples` may grow to `count` meanwhile.
    """
    if isinstance(training.backbone, Classifier):
        return classifying.imitate(training, settings, examples, count or len(examples))
    chat = training.backbone.chat
    pad = DataCollatorForLanguageModeling(pad_token_id=chat.end_token)

    def read(turn: Turn, move: str) -> dict[str, list[int]]:
        completion = chat.move_completion(turn, move)
        prompt = chat.prompt(turn.messages, len(completion), turn.tools)
        return {
            "input_ids": [*prompt, *completion],
            "labels": [IGNORED] * len(prompt) + [*completion],
        }

    def collate(batch: Sequence[Mapping[str, int]]) -> dict[str, Any]:
        rows = [
            (read(turn, move), share)
            for turn, target in (examples[row["index"]] for row in batch)
            for move, share in ({target: 1.0} if isinstance(target, str) else target).items()
        ]
        return {**pad([row for row, _ in rows]), WEIGHTS: torch.tensor([s for _, s in rows])}

    config = SFTConfig(
        **training.arguments(settings),
        max_length=None,
        train_sampling_strategy="sequential",
        dataset_kwargs={"skip_prepare_dataset": True},
        remove_unused_columns=False,
    )
    training.run(
        WeightedSFTTrainer,
        settings,
        args=config,
        train_dataset=Dataset.from_dict({"index": range(count or len(examples))}),
        data_collator=collate,
    )
