"""Training a classifier, by imitation or on rewards. Its moves are to pass and to flag."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from datasets import Dataset
from torch.nn.functional import logsigmoid
from transformers import Trainer, TrainingArguments

from coevo.core import Turn
from coevo.models.classifier import Classifier
from coevo.training.exact import ExactObjective
from coevo.training.loop import Training
from coevo.training.scoring import Reward, Scores
from coevo.training.settings import GrpoSettings, TrainSettings

# A loss, and the metrics to log.
Loss = tuple[torch.Tensor, dict[str, float]]

# SFT's margin in log-odds, on either side: about what padding a text takes off its score.
MARGIN = 3.0


def imitate(
    training: Training,
    settings: TrainSettings,
    examples: Sequence[tuple[Turn, str | Mapping[str, float]]],
    count: int,
) -> None:
    def wanted(rows: list[int]) -> torch.Tensor:
        targets = (examples[row] for row in rows)
        shares = ((turn, {t: 1.0} if isinstance(t, str) else t) for turn, t in targets)
        return torch.tensor([[own.get(m, 0.0) for m in turn.listed] for turn, own in shares])

    def loss(rows: list[int], log_odds_P: torch.Tensor, progress: float) -> Loss:
        wanted_PG = wanted(rows).to(log_odds_P.device)
        handicap_P = MARGIN * (wanted_PG[:, 1] - wanted_PG[:, 0])
        return -(wanted_PG * _both(log_odds_P - handicap_P)).sum(1).mean(), {}

    _train(training, settings, lambda row: examples[row][0], count, loss)


def reinforce(
    training: Training,
    settings: GrpoSettings,
    turns: Sequence[Turn],
    rewards: Mapping[str, Reward],
    objective: ExactObjective,
) -> None:
    """GRPO for a classifier. Its two moves are the whole group, which is always exact."""
    classifier = training.backbone
    assert isinstance(classifier, Classifier)
    terms = Scores(rewards, lambda row, completion: turns[row].listed[completion[0]]).for_trl()

    def loss(rows: list[int], log_odds_P: torch.Tensor, progress: float) -> Loss:
        logps_PG = _both(log_odds_P)
        both, moves = [row for row in rows for _ in range(2)], [[0], [1]] * len(rows)
        rewards_PG = torch.tensor([term(both, moves) for term in terms]).sum(0).view(-1, 2)
        reference_PG = None
        if settings.beta:
            texts = [turns[row].messages[-1].content for row in rows]
            reference_PG = _both(torch.tensor(classifier.scores(training.start, texts)))
        advantages_PG, metrics = objective.advantages(
            logps_PG.detach().cpu(), rewards_PG, reference_PG, progress
        )
        return -(advantages_PG.to(logps_PG.device) * logps_PG).mean(), metrics

    _train(training, settings, turns.__getitem__, len(turns), loss)


def _both(log_odds_P: torch.Tensor) -> torch.Tensor:
    return logsigmoid(torch.stack([-log_odds_P, log_odds_P], dim=1))


def _train(
    training: Training,
    settings: TrainSettings,
    turn: Callable[[int], Turn],
    count: int,
    loss: Callable[[list[int], torch.Tensor, float], Loss],
) -> None:
    """`loss` gets some rows, their log-odds, and the share of training that is done."""
    assert isinstance(training.backbone, Classifier)
    classifier, logged = training.backbone, dict[str, float]()

    class Weighted(Trainer):
        def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
            rows = inputs["rows"].tolist()
            texts = [turn(row).messages[-1].content for row in rows]
            progress = self.state.global_step / self.state.max_steps
            value, metrics = loss(rows, classifier.log_odds(model, texts), progress)
            logged.update(metrics)
            return value

        def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
            super().log(logs | logged, *args, **kwargs)

    arguments = training.arguments(settings)
    del arguments["router_aux_loss_coef"]
    training.run(
        Weighted,
        settings,
        args=TrainingArguments(
            **arguments, train_sampling_strategy="sequential", remove_unused_columns=False
        ),
        train_dataset=Dataset.from_dict({"index": range(count)}),
        data_collator=lambda batch: {"rows": torch.tensor([row["index"] for row in batch])},
    )
