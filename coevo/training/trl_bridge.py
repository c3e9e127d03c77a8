"""All use of TRL's private interfaces. `tests/training` holds their contract.

TRL's trainers read log-probabilities through one call, `model(..., fused_lm_head=True)`. The tree
answers that call inside the model, so losses, loops and distributed wrappers stay TRL's own.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import TrainingArguments, default_data_collator
from trl.models.utils import unwrap_model_for_generation
from trl.trainer.dpo_trainer import DPOTrainer
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.sft_trainer import SFTTrainer
from trl.trainer.utils import FusedCausalLMOutput

from coevo.core import ProcessGroup
from coevo.models.backbone import Backbone
from coevo.models.engine import Continuation
from coevo.models.tree import Tokens
from coevo.models.tree_engine import TreeEngine
from coevo.training.exact import ExactObjective
from coevo.training.rollouts import Scored
from coevo.training.scoring import Scores

IGNORED = -100
WEIGHTS = "weights"
Rollout = Callable[[Sequence[int], int], list[Continuation]]
PairTokens = dict[str, list[int]]
_NO_PAIR = {"prompt_ids": [0], "chosen_ids": [0], "rejected_ids": [0]}


# transformers renamed it within the supported versions.
CHECKPOINTING = next(
    name
    for name in ("activation_checkpointing", "gradient_checkpointing")
    if hasattr(TrainingArguments, name)
)


def stop_checkpointing(base: Any) -> None:
    getattr(base, f"{CHECKPOINTING}_disable")()
    base.disable_input_require_grads()


def keep_to_one_device(arguments: Any) -> None:
    """One process that sees several GPUs would copy the model to each, and multiply the batch."""
    arguments._n_gpu = min(arguments.n_gpu, 1)


def skip_to(trainer: Any, step: int) -> None:
    """As training begins, count `step` steps as done."""
    trainer.state.global_step = trainer._globalstep_last_logged = step
    # accelerate's wrappers step a schedule only when the optimiser has stepped.
    schedule = getattr(trainer.lr_scheduler, "scheduler", trainer.lr_scheduler)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected call of `lr_scheduler.step")
        for _ in range(step):
            schedule.step()
    if isinstance(trainer, TreeGRPOTrainer):
        trainer._batches = step * trainer.args.gradient_accumulation_steps


def gather_for_play(
    trainer: Any, backbone: Backbone, on_step: Callable[..., None]
) -> Callable[..., None]:
    """Under ZeRO-3, have whole weights wherever workers make passes of their own.

    That is in GRPO's rollouts and rewards, and in the `on_step` that is returned.
    """

    @contextmanager
    def whole() -> Iterator[None]:
        with unwrap_model_for_generation(trainer.model_wrapped, trainer.accelerator):
            backbone.slots.forget_playing()
            with torch.no_grad():
                yield

    if isinstance(trainer, GRPOTrainer):
        patched: Any = trainer
        patched._generate_and_score_completions = whole()(trainer._generate_and_score_completions)
    return whole()(on_step)


def route_through_tree(base: Any, tree: TreeEngine, scored: Scored) -> None:
    """Call after building a trainer, which installs its own `forward`.

    A pass with gradient takes its tables from `scored`, if a rollout has left them there.
    """

    def forward(*args: Any, fused_lm_head: bool = False, **inputs: Any) -> Any:
        if not fused_lm_head:
            return tree.forward.call(*args, **inputs)
        # Fetched at once, since each row's own fetch would wait for the device.
        columns = [inputs[name].long() for name in ("input_ids", "attention_mask", "labels")]
        ids_BT, attended_BT, labels_BT = torch.stack(columns).cpu()
        attended_BT = attended_BT.bool()
        scored_BT = (labels_BT != IGNORED) & attended_BT
        continuations = [
            Continuation(tuple(ids[attended & ~move].tolist()), tuple(ids[move].tolist()))
            for ids, attended, move in zip(ids_BT, attended_BT, scored_BT, strict=True)
        ]
        if ((attended_BT & ~scored_BT) & (scored_BT.cumsum(1) > 0)).any():
            raise ValueError("The tree engine needs each row to be a prompt, then a completion.")
        if scored and torch.is_grad_enabled():
            table_NC = torch.cat([scored[continuation] for continuation in continuations])
            scored.clear()
        else:
            table_NC = torch.cat(tree.describe(continuations))
        # TRL's columns are shifted: column t holds the log-probability of token t + 1.
        mask = scored_BT[:, 1:].to(table_NC.device)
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

    base.forward = forward


class WeightedSFTTrainer(SFTTrainer):
    """Each row's loss counts by its entry in the batch's `WEIGHTS`."""

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        weights_B = inputs.pop(WEIGHTS)

        def weigh(module: Any, given: Any, output: Any) -> None:
            output.log_probs = output.log_probs * weights_B[:, None]

        with model.register_forward_hook(weigh):
            return super().compute_loss(model, inputs, *args, **kwargs)  # type: ignore[no-untyped-call]


class LateDPOTrainer(DPOTrainer):
    """The dataset holds indices, and `read` gives each one's tokens only as its step begins.

    A data loader reads ahead, which would put on-policy pairs one update behind.
    """

    def __init__(self, read: Callable[[int], PairTokens | None], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._read, self._collate = read, self.data_collator
        self.data_collator = default_data_collator
        self._is_idle = False

    def _prepare_dataset(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        """TRL would apply the template in a way of its own."""
        return dataset

    def _prepare_inputs(self, inputs: Any) -> Any:
        rows = [self._read(index) for index in inputs["index"].tolist()]
        self._is_idle = None in rows
        return super()._prepare_inputs(self._collate([row or _NO_PAIR for row in rows]))

    def _compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """TRL's SFT term is a mean over one worker's tokens. This makes it one over the batch's."""
        own = inputs["completion_mask"].chunk(2)[0].sum().float()
        weights, share = self.loss_weights, float(own / self.accelerator.reduce(own, "mean"))
        self.loss_weights = [0.0, 0.0] if self._is_idle else [weights[0], weights[1] * share]
        try:
            return super()._compute_loss(model, inputs, *args, **kwargs)  # type: ignore[no-untyped-call]
        finally:
            self.loss_weights = weights


class PlainGRPOTrainer(GRPOTrainer):
    """A prompt in the dataset is an index into `prompts`, so that TRL applies no template."""

    def __init__(self, prompts: Sequence[Tokens], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._prompts = prompts

    def _tokenize_prompts(self, prompts: list[Any]) -> Any:
        return [list(self._prompts[int(row)]) for row in prompts], None, {}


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
        with self.accelerator.autocast():
            self._continuations = self._rollout(self._rows, self._batches)
        return {
            "prompt_ids": [list(c.prompt) for c in self._continuations],
            "completion_ids": [list(c.completion) for c in self._continuations],
            "logprobs": None,
        }


class ExactGRPOTrainer(TreeGRPOTrainer):
    """A group is every listed move. One pass gives both its advantages and its gradient."""

    def __init__(
        self,
        objective: ExactObjective,
        scores: Scores,
        world: ProcessGroup,
        rollout: Rollout,
        **arguments: Any,
    ) -> None:
        super().__init__(rollout, **arguments)
        self._objective, self._scores, self._world = objective, scores, world
        self._rewards = torch.empty(0)
        self._scored: Any = None

    def _calculate_rewards(self, *args: Any) -> Any:
        rewards = super()._calculate_rewards(*args)
        self._rewards = rewards.sum(1)
        return rewards

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        batch = super()._generate_and_score_completions(inputs)
        # TRL is about to shuffle the rows; `slot` remembers each one's place in its group.
        batch["slot"] = torch.arange(len(inputs), device=self.accelerator.device)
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
        # `centre` needs all workers' groups. TRL has gathered the rewards already.
        starts = range(0, len(moves), size)

        def gather(values_PG: torch.Tensor) -> torch.Tensor:
            """To the CPU, as the objective reads single values."""
            return torch.as_tensor(self.accelerator.gather(values_PG)).cpu()

        advantages_PG, metrics = self._objective.advantages(
            logps_PG=gather(grouped(scored[0]).masked_fill(empty_PG, -torch.inf)),
            rewards_PG=self._rewards.view(-1, size).cpu(),
            reference_PG=gather(grouped(inputs["ref_per_token_logps"])) if self.beta else None,
            progress=self.state.global_step / self.state.max_steps,
            choices=self._world.gather(
                [tuple(move.completion for move in moves[i : i + size]) for i in starts]
            ),
        )
        advantages_PG = advantages_PG.chunk(self._world.size)[self._world.rank].to(mask_BT.device)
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
