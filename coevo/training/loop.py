"""What the three trainers have in common: their arguments, and a run from adapter to adapter."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, TrainerCallback, set_seed

from coevo.core import ALONE, ProcessGroup, UserError, derive_seed
from coevo.models.backbone import Backbone
from coevo.models.classifier import Classifier
from coevo.models.tree_engine import TreeEngine
from coevo.training import precision, snapshots, trl_bridge
from coevo.training.optimizers import Muon, ZeroMuon
from coevo.training.rollouts import Scored
from coevo.training.settings import TrainSettings
from coevo.training.snapshots import Snapshot

OnStep = Callable[[int, dict[str, float]], None]
# The trainer counts these from where it began, which a resume would falsify.
_RUNNING_TOTALS = ("epoch", "num_tokens")


@dataclass(frozen=True)
class Training:
    """Train the adapter in `start`, or a new one, and write it to `out`.

    The reference of GRPO's KL term and of DPO is that same starting adapter. The workers of a
    `world` split each batch, so an update sees the same rows however many there are.

    Between steps, `offer` is handed a way to take the tensors of a `Snapshot`. Training that is
    given one to `resume` from ends with the same weights.

    With `train_tokens`, the tree holds the activations of only so many tokens at once. Unless it
    `plays`, in rollouts or between steps, ZeRO-3 never gathers the whole model.
    """

    backbone: Backbone | Classifier
    start: Path | None
    out: Path
    seed: int
    on_step: OnStep = lambda step, metrics: None
    world: ProcessGroup = ALONE
    checkpointing: bool = False
    resume: Snapshot | None = None
    offer: Callable[[Callable[[], bytes]], None] = lambda take: None
    train_tokens: int | None = None
    plays: bool = True
    scored: Scored = field(default_factory=dict)

    @property
    def causal(self) -> Backbone:
        """The base model, for a trainer that needs a causal LM."""
        if isinstance(self.backbone, Classifier):
            raise UserError("This phase trains a causal LM, and its role's base is a classifier.")
        return self.backbone

    @property
    def tree(self) -> TreeEngine | None:
        """The engine of passes with gradient."""
        tree = self.backbone.tree
        if tree and self.world.zero == 3:
            # Each pass gathers the weights, so all workers must make equally many.
            return replace(tree, pack_tokens=sys.maxsize, caching=False)
        if tree and self.train_tokens:
            held = min(tree.pack_tokens, self.train_tokens)
            return replace(tree, pack_tokens=held, caching=False, recompute=True)
        return tree

    def arguments(self, settings: TrainSettings) -> dict[str, Any]:
        base = self.backbone.base
        cpu, bf16 = base.device.type == "cpu", base.dtype == torch.bfloat16
        arguments = {
            "output_dir": str(self.out),
            "seed": self.seed,
            "max_steps": settings.steps,
            "per_device_train_batch_size": settings.batch // self.world.size,
            "gradient_accumulation_steps": settings.accumulate,
            "learning_rate": settings.lr,
            "lr_scheduler_type": settings.schedule.replace("constant", "constant_with_warmup"),
            "warmup_steps": settings.warmup_steps,
            "weight_decay": settings.weight_decay,
            # Always named, as Unsloth changes the default to its 8-bit one.
            "optim": "adamw_bnb_8bit"
            if settings.optimizer == "adamw_8bit"
            else "adamw_torch_fused",
            # DeepSpeed finds the CPU by itself, but transformers then refuses bf16.
            "use_cpu": cpu and (bf16 or not self.world.zero),
            "bf16": bf16,
            trl_bridge.CHECKPOINTING: self.checkpointing,
            f"{trl_bridge.CHECKPOINTING}_kwargs": {"use_reentrant": False},
            "ddp_find_unused_parameters": False,
            "ddp_broadcast_buffers": False,
            "dataloader_pin_memory": False,
            "logging_steps": 1,
            "logging_nan_inf_filter": False,
            "save_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
            # A mixture's routers are frozen, so their load needs no balancing.
            "router_aux_loss_coef": 0.0,
        }
        return arguments | (_deepspeed(self.world.zero) if self.world.zero else {})

    def run(
        self, trainer_class: Callable[..., Any], settings: TrainSettings, **arguments: Any
    ) -> None:
        backbone = self.backbone
        trl_bridge.keep_to_one_device(arguments["args"])
        if self.resume:
            rows = arguments["train_dataset"]
            seen = settings.rows // settings.steps * self.resume.step
            arguments["train_dataset"] = rows.select(range(seen, len(rows)))
        with backbone.training(self.start, self.seed):
            with precision.unrounded(backbone.model):
                trainer = trainer_class(
                    model=backbone.model, processing_class=backbone.tokenizer, **arguments
                )
            if self.resume:
                snapshots.restore_weights(trainer, self.resume)
            if settings.optimizer == "muon":
                # Under DeepSpeed, the trainer would drop a ready optimiser for its own AdamW.
                trainer.optimizer_cls_and_kwargs = self._muon(settings)
            trainer.remove_callback(PrinterCallback)
            if tree := self.tree:
                trl_bridge.route_through_tree(backbone.base, tree, self.scored)
            on_step = self.on_step
            if self.world.zero == 3 and self.plays:
                on_step = trl_bridge.gather_for_play(trainer, self.causal, on_step)
            if self.world.zero:
                trainer.add_callback(precision.UnroundedShards(backbone.model))
            trainer.add_callback(_Steps(self, trainer, on_step))
            try:
                trainer.train()
            finally:
                if self.checkpointing:
                    trl_bridge.stop_checkpointing(backbone.base)
            weights = precision.trained(backbone.model, self.world)
        backbone.save(self.out, weights)

    def _muon(self, settings: TrainSettings) -> tuple[Callable[..., Any], dict[str, Any]]:
        weights = [weight for weight in self.backbone.model.parameters() if weight.requires_grad]
        return ZeroMuon if self.world.zero else Muon, {"params": weights, "settings": settings}


def _deepspeed(stage: int) -> dict[str, Any]:
    from_trainer = (
        "train_batch_size",
        "train_micro_batch_size_per_gpu",
        "gradient_accumulation_steps",
        "gradient_clipping",
    )
    # The default buckets take 2 GB each, and an adapter's gradient is far smaller.
    buckets = dict.fromkeys(("reduce_bucket_size", "allgather_bucket_size"), 50_000_000)
    return {
        "deepspeed": {
            **dict.fromkeys(from_trainer, "auto"),
            "bf16": {"enabled": "auto"},
            "zero_optimization": {"stage": stage, **buckets},
            "zero_allow_untested_optimizer": True,
        },
        # On a CPU, DeepSpeed runs only on the state that the worker has set up.
        "accelerator_config": {"use_configured_state": True},
    }


class _Steps(TrainerCallback):
    def __init__(self, training: Training, trainer: Any, on_step: OnStep) -> None:
        self._training, self._trainer, self._on_step = training, trainer, on_step

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if resume := self._training.resume:
            trl_bridge.skip_to(self._trainer, resume.step)
            snapshots.restore_optimizer(self._trainer, resume, self._training.world)

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # So that a snapshot needs no generator's state.
        set_seed(derive_seed(self._training.seed, state.global_step, self._training.world.rank))

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        if "loss" not in logs:
            return
        for name in ("loss", "grad_norm"):
            if not math.isfinite(logs.get(name, 0.0)):
                raise UserError(
                    f"Training diverged: {name} is {logs[name]} at step {state.global_step}. "
                    "The adapter was not kept; lower this phase's lr, in a new run_dir."
                )
        finite = {k: float(v) for k, v in logs.items() if v is not None and math.isfinite(v)}
        for name in _RUNNING_TOTALS:
            finite.pop(name, None)
        self._on_step(state.global_step, finite)
        if state.global_step < state.max_steps:
            self._training.offer(partial(snapshots.take, self._trainer, self._training.world))
