"""Supervised training on moves."""

from collections.abc import Sequence

from datasets import Dataset
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import DataCollatorForLanguageModeling, SFTTrainer

from coevo.core import Turn
from coevo.training.loop import Training
from coevo.training.settings import TrainSettings
from coevo.training.trl_bridge import IGNORED


def train_sft(
    training: Training,
    settings: TrainSettings,
    examples: Sequence[tuple[Turn, str]],
    count: int | None = None,
) -> None:
    """Learn the moves in the order given, never the prompts, which hold the opponent's text.

    Each is read a batch before its step, so `examples` may grow to `count` meanwhile.
    """
    chat = training.backbone.chat
    pad = DataCollatorForLanguageModeling(pad_token_id=chat.end_token)

    def read(index: int) -> dict[str, list[int]]:
        turn, move = examples[index]
        completion = chat.completion(move)
        prompt = chat.prompt(turn.messages, len(completion))
        return {
            "input_ids": [*prompt, *completion],
            "labels": [IGNORED] * len(prompt) + [*completion],
        }

    config = SFTConfig(
        **training.arguments(settings),
        max_length=None,
        train_sampling_strategy="sequential",
        dataset_kwargs={"skip_prepare_dataset": True},
        remove_unused_columns=False,
    )
    training.run(
        SFTTrainer,
        settings,
        args=config,
        train_dataset=Dataset.from_dict({"index": range(count or len(examples))}),
        data_collator=lambda rows: pad([read(row["index"]) for row in rows]),
    )
