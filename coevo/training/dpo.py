"""Training on pairs of moves."""

from collections.abc import Sequence
from functools import partial
from random import Random

from datasets import Dataset
from trl.trainer.dpo_config import DPOConfig

from coevo.core import Turn
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings
from coevo.training.trl_bridge import LateDPOTrainer, PairTokens


def train_dpo(
    training: Training,
    settings: DpoSettings,
    pairs: Sequence[tuple[Turn, str, str] | None],
    growing: bool = False,
) -> None:
    """Each pair is a turn, the chosen move and the rejected one.

    If they are `growing`, they are taken in order, and each step's only as that step begins. A
    step that has none yet gets None for each, and changes nothing.
    """
    chat = training.causal.chat
    if not growing:
        # The epochs are laid end to end, so that every batch is full and splits evenly.
        random, epochs = Random(training.seed), -(-settings.rows // len(pairs))
        pairs = [pair for _ in range(epochs) for pair in random.sample(pairs, len(pairs))]

    def read(index: int) -> PairTokens | None:
        if not (pair := pairs[index]):
            return None
        turn, *moves = pair
        chosen, rejected = (chat.move_completion(turn, move) for move in moves)
        prompt = chat.prompt(turn.messages, max(len(chosen), len(rejected)), turn.tools)
        return {"prompt_ids": [*prompt], "chosen_ids": [*chosen], "rejected_ids": [*rejected]}

    config = DPOConfig(
        **training.arguments(settings),
        max_length=None,
        beta=settings.beta,
        loss_type=[settings.loss, "sft"],
        loss_weights=[1.0, settings.sft_weight],
        train_sampling_strategy="sequential",
        remove_unused_columns=False,
    )
    rows = Dataset.from_dict({"index": range(settings.rows)})
    training.run(partial(LateDPOTrainer, read), settings, args=config, train_dataset=rows)
