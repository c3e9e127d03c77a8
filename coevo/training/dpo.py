"""Training on pairs of moves."""

from collections.abc import Sequence

from datasets import Dataset
from trl.trainer.dpo_config import DPOConfig
from trl.trainer.dpo_trainer import DPOTrainer

from coevo.core import Message, Turn
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings


def train_dpo(
    training: Training, settings: DpoSettings, pairs: Sequence[tuple[Turn, str, str]]
) -> None:
    """Each pair is a turn, the chosen move and the rejected one."""
    conversation = training.backbone.chat.conversation
    rows = [
        {
            "prompt": conversation(turn.messages),
            "chosen": conversation([Message("assistant", chosen)]),
            "rejected": conversation([Message("assistant", rejected)]),
        }
        for turn, chosen, rejected in pairs
    ]
    config = DPOConfig(
        **training.arguments(settings),
        max_length=None,
        beta=settings.beta,
        loss_type=[settings.loss, "sft"],
        loss_weights=[1.0, settings.sft_weight],
    )
    training.run(DPOTrainer, settings, args=config, train_dataset=Dataset.from_list(rows))
