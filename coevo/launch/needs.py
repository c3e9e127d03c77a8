"""Refusing a run that its workers cannot split or this machine cannot serve, before it starts."""

from importlib.metadata import version
from typing import Any

from coevo.config.settings import RunSettings
from coevo.config.uses import every_use
from coevo.core import Game, UserError, need_extra
from coevo.launch.settings import LaunchSettings
from coevo.training.settings import GrpoSettings, TrainSettings


def training_phases(settings: RunSettings, game: Game[Any]) -> list[tuple[str, str, TrainSettings]]:
    """Each phase that trains, after its key in `phases` and its role."""
    phases: list[tuple[str, str, Any]] = [
        (use.entry, use.role, use.phase) for use in every_use(settings, game)
    ]
    return [(key, role, phase) for key, role, phase in phases if isinstance(phase, TrainSettings)]


def vllm_key(settings: RunSettings, game: Game[Any]) -> str | None:
    """The setting that asks for vLLM, if one does."""
    asking = (
        f"phases.{key}.use_vllm"
        for key, _, phase in training_phases(settings, game)
        if isinstance(phase, GrpoSettings) and phase.use_vllm
    )
    return next(asking, None)


def check_launch(settings: RunSettings, game: Game[Any], launch: LaunchSettings) -> None:
    """Refuse settings that cannot work on any machine."""
    size, uneven = launch.processes, {}
    for name, role, phase in training_phases(settings, game):
        if phase.batch % size:
            own = "batch" in settings.phases[name].by_role.get(role, {})
            key = f"phases.{name}.by_role.{role}" if own else f"phases.{name}"
            uneven[f"++{key}.batch={-(-phase.batch // size) * size}"] = phase.batch
    if uneven:
        raise UserError(
            f"launch.processes: {size} workers cannot split a batch of {min(uneven.values())} "
            f"evenly; use fewer, or add {' '.join(uneven)}"
        )
    if (asking := vllm_key(settings, game)) and settings.engine != "stock":
        raise UserError(f"{asking}: engine={settings.engine} samples by itself; add engine=stock")
    if settings.bases and launch.zero:
        raise UserError(
            f"launch={launch.name} shards one base, and bases adds more; use launch=ddp"
        )
    if settings.engine == "unsloth" and launch.zero:
        raise UserError(f"launch={launch.name} does not work with engine=unsloth; use launch=ddp")
    if settings.model.tiny and (settings.model.load_in_4bit or settings.engine == "unsloth"):
        key = "model.load_in_4bit" if settings.model.load_in_4bit else "engine=unsloth"
        raise UserError(f"{key} loads a saved model, and model=tiny is random; name another")


def check_machine(settings: RunSettings, game: Game[Any], launch: LaunchSettings) -> None:
    if settings.engine == "unsloth":
        _need_gpu("engine=unsloth", "use engine=tree")
        need_extra("engine=unsloth", "unsloth")
    if asking := vllm_key(settings, game):
        _need_gpu(asking, "leave it out")
        need_extra(asking, "vllm")
    if settings.engine == "stock" and version("trl").startswith("1.15."):
        _need_gpu("engine=stock on TRL 1.15", "use engine=tree, or upgrade trl")
    if settings.model.load_in_4bit:
        need_extra("model.load_in_4bit", "bitsandbytes")
    for key, _, phase in training_phases(settings, game):
        if phase.optimizer == "adamw_8bit":
            need_extra(f"phases.{key}.optimizer=adamw_8bit", "bitsandbytes")
    if launch.zero:
        need_extra(f"launch={launch.name}", "deepspeed")
    if launch.local_processes > 1 and 0 < (gpus := count_gpus()) < launch.local_processes:
        raise UserError(
            f"launch.processes: {launch.local_processes} workers on this machine need a GPU each, "
            f"and it has {gpus}; lower it"
        )


def count_gpus() -> int:
    # Imported late, so that other mistakes are answered at once.
    import torch

    return torch.cuda.device_count()


def _need_gpu(what: str, fix: str) -> None:
    if not count_gpus():
        raise UserError(f"{what} needs a CUDA GPU, and this machine has none; {fix}")
