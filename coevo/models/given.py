"""A user's own PEFT adapter, and the base model that it names."""

import json
from pathlib import Path
from typing import Any

from transformers.utils.hub import cached_file
from transformers.utils.peft_utils import find_adapter_config_file

from coevo.core import UserError
from coevo.models.exports import OPTIONAL, locate_model
from coevo.models.settings import ModelSettings

CONFIG = "adapter_config.json"
_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
# Each of these trains more than two matrices for a linear layer.
_BEYOND_LORA = (
    *("use_dora", "modules_to_save", "trainable_token_indices", "target_parameters"),
    *("layer_replication", "lora_bias", "alora_invocation_tokens"),
)
# Initialisations that leave the base model's weights alone, as PiSSA and the like do not.
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")


def find_adapter(name: str, key: str) -> Path | None:
    """The folder of the adapter that a folder or hub name holds, if it holds one."""
    if not (found := find_adapter_config_file(source := locate_model(name))):
        return None
    folder = Path(found).parent
    config = _config(folder, key)
    beyond = [setting for setting in _BEYOND_LORA if config.get(setting)]
    beyond += ["bias"] * (config.get("bias", "none") != "none")
    beyond += ["init_lora_weights"] * (config.get("init_lora_weights", True) not in _PLAIN_STARTS)
    beyond += ["peft_type"] * (config.get("peft_type") != "LORA")
    if beyond:
        raise UserError(
            f"{key}: {name} is more than a plain LoRA adapter, by its {', '.join(beyond)}; merge "
            "it into its base with PEFT's merge_and_unload, and give that model as defender.model"
        )
    # The weights are fetched by name, since a mirror of the hub may not list a repository's files.
    if not any(cached_file(source, file, **OPTIONAL) for file in _WEIGHTS):
        raise UserError(f"{key}: {name} has an {CONFIG} and no {_WEIGHTS[0]}")
    refuse_lfs_pointers(folder, key)
    return folder.resolve()


def weights_file(adapter: Path) -> Path:
    files = [adapter / name for name in _WEIGHTS]
    return next(filter(Path.exists, files), files[0])


def base_of(settings: ModelSettings, key: str) -> ModelSettings:
    """The same settings, for the base model if they name an adapter, and by a loadable name."""
    key = settings.name_key(key)
    if not (adapter := find_adapter(settings.name, key)):
        return settings.model_copy(update={"name": locate_model(settings.name, settings.revision)})
    if not (name := _config(adapter, key).get("base_model_name_or_path")):
        raise UserError(
            f"{key}: the adapter {settings.name} names no base model; "
            "give it as defender.adapter, and its base as defender.model"
        )
    return settings.model_copy(update={"name": name})


def refuse_lfs_pointers(folder: Path, key: str) -> None:
    """A clone made without Git LFS holds a few lines of text in each large file's place."""
    for file in sorted(folder.glob("*")):
        small = file.is_file() and file.stat().st_size < 1024
        if small and file.read_bytes().startswith(b"version https://git-lfs"):
            raise UserError(
                f"{key}: {file} is only a Git LFS pointer, as a clone without Git LFS leaves; "
                f"run `git lfs pull` in {folder}"
            )


def _config(folder: Path, key: str) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / CONFIG).read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"{key}: {folder / CONFIG} is damaged: {error}") from error
