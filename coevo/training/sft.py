"""Supervised training on moves."""

from collections.abc import Sequence

from datasets import Dataset
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from coevo.core import Turn
from coevo.training.loop import Training
from coevo.training.settings import TrainSettings


def train_sft(
    training: Training, settings: TrainSettings, examples: Sequence[tuple[Turn, str]]
) -> None:
    """Learn the moves in the order given, never the prompts, which hold the opponent's text."""
    chat = training.backbone.chat
    rows = []
    for turn, move in examples:
        completion = chat.completion(move)
        prompt = chat.prompt(turn.messages, len(completion))
        mask = [0] * len(prompt) + [1] * len(completion)
        rows.append({"input_ids": [*prompt, *completion], "completion_mask": mask})
    config = SFTConfig(
        **training.arguments(settings),
        max_length=None,
        completion_only_loss=True,
        train_sampling_strategy="sequential",
    )
    training.run(SFTTrainer, settings, args=config, train_dataset=Dataset.from_list(rows))
