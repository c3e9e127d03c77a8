"""What the three trainers have in common: their arguments, and a run from adapter to adapter."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, TrainerCallback

from coevo.core import UserError
from coevo.models.backbone import Backbone
from coevo.training.settings import TrainSettings
from coevo.training.trl_bridge import route_through_tree

# Short, as a phase may have only a few dozen steps.
MUON_MOMENTUM = 0.8

OnStep = Callable[[int, dict[str, float]], None]


@dataclass(frozen=True)
class Training:
    """Train the adapter in `start`, or a new one, and write it to `out`.

    The reference of GRPO's KL term and of DPO is that same starting adapter.
    """

    backbone: Backbone
    start: Path | None
    out: Path
    seed: int
    on_step: OnStep = lambda step, metrics: None

    def arguments(self, settings: TrainSettings) -> dict[str, Any]:
        return {
            "output_dir": str(self.out),
            "seed": self.seed,
            "max_steps": settings.steps,
            "per_device_train_batch_size": settings.batch,
            "gradient_accumulation_steps": settings.accumulate,
            "learning_rate": settings.lr,
            "lr_scheduler_type": settings.schedule.replace("constant", "constant_with_warmup"),
            "warmup_steps": settings.warmup_steps,
            "weight_decay": settings.weight_decay,
            "use_cpu": self.backbone.base.device.type == "cpu",
            "bf16": self.backbone.base.dtype == torch.bfloat16,
            "gradient_checkpointing": False,
            "dataloader_pin_memory": False,
            "logging_steps": 1,
            "logging_nan_inf_filter": False,
            "save_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
        }

    def run(
        self, trainer_class: Callable[..., Any], settings: TrainSettings, **arguments: Any
    ) -> None:
        backbone = self.backbone
        with backbone.training(self.start, self.seed):
            trainer = trainer_class(
                model=backbone.model,
                processing_class=backbone.chat.tokenizer,
                optimizers=(_optimizer(backbone, settings), None),
                callbacks=[_Report(self.on_step)],
                **arguments,
            )
            trainer.remove_callback(PrinterCallback)
            route_through_tree(backbone)
            trainer.train()
        backbone.save(self.out)


def _optimizer(backbone: Backbone, settings: TrainSettings) -> torch.optim.Optimizer | None:
    """None leaves the trainer its own AdamW.

    Most of an adapter's gradient only shifts how often each move is played. Muon takes equal
    steps along all of an update's directions, so the weak ones that depend on the prompt are
    learned in far fewer examples.
    """
    if settings.optimizer == "adamw":
        return None
    return torch.optim.Muon(
        [weight for weight in backbone.model.parameters() if weight.requires_grad],
        lr=settings.lr,
        momentum=MUON_MOMENTUM,
        weight_decay=settings.weight_decay,
        adjust_lr_fn="match_rms_adamw",
    )


class _Report(TrainerCallback):
    def __init__(self, on_step: OnStep) -> None:
        self._on_step = on_step

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        if "loss" not in logs:
            return
        for name in ("loss", "grad_norm"):
            if not math.isfinite(logs.get(name, 0.0)):
                raise UserError(
                    f"Training diverged: {name} is {logs[name]} at step {state.global_step}. "
                    "The adapter was not kept; lower this phase's lr."
                )
        finite = {k: float(v) for k, v in logs.items() if v is not None and math.isfinite(v)}
        self._on_step(state.global_step, finite)
