"""All use of TRL's private interfaces. `tests/training` holds their contract.

TRL's trainers read log-probabilities through one call, `model(..., fused_lm_head=True)`. The tree
answers that call inside the model, so losses, loops and distributed wrappers stay TRL's own.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.utils import FusedCausalLMOutput

from coevo.models.backbone import Backbone
from coevo.models.engine import Continuation
from coevo.training.exact import ExactObjective
from coevo.training.scoring import Scores

IGNORED = -100
Rollout = Callable[[Sequence[int], int], list[Continuation]]


def route_through_tree(backbone: Backbone) -> None:
    """Call after building a trainer, which installs its own `forward`."""
    if backbone.tree is None:
        return
    tree = backbone.tree

    def forward(*args: Any, fused_lm_head: bool = False, **inputs: Any) -> Any:
        if not fused_lm_head:
            return tree.forward(*args, **inputs)
        ids_BT, attended_BT = inputs["input_ids"], inputs["attention_mask"].bool()
        scored_BT = (inputs["labels"] != IGNORED) & attended_BT
        continuations = [
            Continuation(tuple(ids[attended & ~scored].tolist()), tuple(ids[scored].tolist()))
            for ids, attended, scored in zip(ids_BT, attended_BT, scored_BT, strict=True)
        ]
        if ((attended_BT & ~scored_BT) & (scored_BT.cumsum(1) > 0)).any():
            raise ValueError("The tree engine needs each row to be a prompt, then a completion.")
        table_NC = torch.cat(tree.describe(continuations))
        # TRL's columns are shifted: column t holds the log-probability of token t + 1.
        mask = scored_BT[:, 1:]
        logps, entropy, mean_logits, is_top1 = (
            column.new_zeros(mask.shape).masked_scatter(mask, column) for column in table_NC.T
        )
        return FusedCausalLMOutput(
            log_probs=logps,
            entropy=entropy.detach(),
            mean_logits=mean_logits.detach(),
            is_top1=is_top1.bool(),
            label_mask=mask,
        )

    backbone.base.forward = forward


class TreeGRPOTrainer(GRPOTrainer):
    """Takes its completions from `rollout`, which gets the dataset's `row` of each, and the step.

    TRL's `rollout_func` is given only the prompts, which do not say what moves are legal.
    """

    def __init__(self, rollout: Rollout, **arguments: Any) -> None:
        super().__init__(rollout_func=self._roll_out, **arguments)
        self._rollout = rollout
        self._rows: list[int] = []
        self._batches = 0
        self._continuations: list[Continuation] = []

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        self._rows = [example["row"] for example in inputs]
        self._batches += 1
        return super()._generate_and_score_completions(inputs)

    def _roll_out(self, prompts: list[Any], trainer: GRPOTrainer) -> dict[str, Any]:
        self._continuations = self._rollout(self._rows, self._batches)
        return {
            "prompt_ids": [list(c.prompt) for c in self._continuations],
            "completion_ids": [list(c.completion) for c in self._continuations],
            "logprobs": None,
        }


class ExactGRPOTrainer(TreeGRPOTrainer):
    """A group is every listed move. One pass gives both its advantages and its gradient."""

    def __init__(
        self, objective: ExactObjective, scores: Scores, rollout: Rollout, **arguments: Any
    ) -> None:
        super().__init__(rollout, **arguments)
        self._objective, self._scores = objective, scores
        self._rewards = torch.empty(0)
        self._scored: Any = None

    def _calculate_rewards(self, *args: Any) -> Any:
        rewards = super()._calculate_rewards(*args)
        self._rewards = rewards.sum(1)
        return rewards

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        batch = super()._generate_and_score_completions(inputs)
        # TRL is about to shuffle the rows; `slot` remembers each one's place in its group.
        batch["slot"] = torch.arange(len(inputs), device=self._rewards.device)
        return batch

    def _get_per_token_logps_and_entropies(self, *args: Any, **kwargs: Any) -> Any:
        return self._scored or super()._get_per_token_logps_and_entropies(*args, **kwargs)

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        mask_BT = inputs["completion_mask"]
        scored = self._get_per_token_logps_and_entropies(
            model,
            torch.cat([inputs["prompt_ids"], inputs["completion_ids"]], dim=1),
            torch.cat([inputs["prompt_mask"], mask_BT], dim=1),
            mask_BT.size(1),
            compute_entropy=True,
        )
        size = self.num_generations
        assert size is not None

        def grouped(logps_BT: torch.Tensor) -> torch.Tensor:
            logps_B: torch.Tensor = (logps_BT.detach() * mask_BT).sum(1)
            return logps_B[inputs["slot"].argsort()].view(-1, size)

        # A group with fewer moves than the largest is filled with repeats of its first.
        moves = self._continuations
        repeats = [i % size > 0 and move == moves[i - i % size] for i, move in enumerate(moves)]
        empty_PG, unscored_PG = (
            torch.tensor(flags, device=mask_BT.device).view(-1, size)
            for flags in (repeats, self._scores.left_out)
        )
        # A group without any score has equal rewards, and stays so that it has a policy.
        empty_PG |= unscored_PG & ~(empty_PG | unscored_PG).all(1, keepdim=True)
        advantages_PG, metrics = self._objective.advantages(
            logps_PG=grouped(scored[0]).masked_fill(empty_PG, -torch.inf),
            rewards_PG=self._rewards.view(-1, size),
            reference_PG=grouped(inputs["ref_per_token_logps"]) if self.beta else None,
            progress=self.state.global_step / self.state.max_steps,
            choices=[
                tuple(move.completion for move in moves[i : i + size])
                for i in range(0, len(moves), size)
            ],
        )
        # TRL's KL term assumes sampled rows, so the advantages carry the exact one instead.
        beta, self.beta, self._scored = self.beta, 0.0, scored
        try:
            weighted = {**inputs, "advantages": advantages_PG.flatten()[inputs["slot"]]}
            loss = super()._compute_loss(model, weighted)  # type: ignore[no-untyped-call]
        finally:
            self.beta, self._scored = beta, None
        # TRL has just logged plain means over the rows; the policy's are weighted.
        for name, value in metrics.items():
            self._metrics["train"][name][-1:] = [value]
        return loss
