"""Training on pairs of moves."""

from collections.abc import Sequence
from random import Random

from datasets import Dataset
from trl.trainer.dpo_config import DPOConfig

from coevo.core import Turn
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings
from coevo.training.trl_bridge import SplitDPOTrainer


def train_dpo(
    training: Training, settings: DpoSettings, pairs: Sequence[tuple[Turn, str, str]]
) -> None:
    """Each pair is a turn, the chosen move and the rejected one."""
    chat = training.causal.chat
    # The epochs are laid end to end, so that every batch is full and splits evenly among workers.
    random, epochs = Random(training.seed), -(-settings.rows // len(pairs))
    ordered = [pair for _ in range(epochs) for pair in random.sample(pairs, len(pairs))]
    rows = []
    for turn, *moves in ordered[: settings.rows]:
        chosen, rejected = (chat.move_completion(turn, move) for move in moves)
        prompt = chat.prompt(turn.messages, max(len(chosen), len(rejected)), turn.tools)
        rows.append({"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected})
    config = DPOConfig(
        **training.arguments(settings),
        max_length=None,
        beta=settings.beta,
        loss_type=[settings.loss, "sft"],
        loss_weights=[1.0, settings.sft_weight],
        train_sampling_strategy="sequential",
    )
    training.run(SplitDPOTrainer, settings, args=config, train_dataset=Dataset.from_list(rows))
