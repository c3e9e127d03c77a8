"""A folder for each role: its adapter, the tokenizer, a model card and perhaps merged weights."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from coevo.core import UserError
from coevo.export.card import index_card, role_card
from coevo.models.settings import ModelSettings
from coevo.pipeline.settings import StoredSettings
from coevo.runs.commits import open_draft
from coevo.runs.run import Run

EXPORT, CARD, MERGED = "export", "README.md", "merged"
_MARK = ".coevo-export"
_ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def export(run: Run, output: Path, roles: Sequence[str] = (), merge: bool = False) -> list[Path]:
    """Write `roles`, by default all that were trained, and return the files written."""
    settings, roles = StoredSettings.model_validate(run.config), list(roles or run.players)
    adapters = {role: run.adapter(role) for role in roles}
    if not adapters:
        raise UserError(f"run_dir: {run.path} trained no role, so there is nothing to export")
    model = run.pinned(settings.model)
    try:
        if output.exists() and any(output.iterdir()) and not (output / _MARK).exists():
            raise UserError(f"output: {output} holds files and is not an export; name a new folder")
        # Imported late, so that mistakes are answered at once.
        from coevo.models.chat import Chat
        from coevo.models.loading import load_tokenizer, whole_model

        tokenizer, base = load_tokenizer(model), whole_model(model).name
        output.mkdir(parents=True, exist_ok=True)
        (output / _MARK).touch()
        for role, adapter in adapters.items():
            draft = open_draft(output / role)
            for name in _ADAPTER_FILES:
                shutil.copy(adapter / name, draft)
            tokenizer.save_pretrained(draft)
            if merge:
                _merge(model, adapter, draft / MERGED)
            card = role_card(run, settings, role, merge, base, Chat(tokenizer))
            (draft / CARD).write_text(card, encoding="utf-8")
            shutil.rmtree(output / role, ignore_errors=True)
            draft.rename(output / role)
        (output / CARD).write_text(index_card(settings, roles, base), encoding="utf-8")
    except OSError as error:
        raise UserError(f"output: cannot write to {output}: {error.strerror}") from error
    files = (path for role in adapters for path in sorted((output / role).rglob("*")))
    return [output / CARD, *filter(Path.is_file, files)]


def _merge(settings: ModelSettings, adapter: Path, folder: Path) -> None:
    from peft import PeftModel

    from coevo.models.loading import load_base

    # In bfloat16 or 4 bits, much of a small update would be rounded away.
    whole = settings.model_copy(update={"dtype": "float32", "load_in_4bit": False})
    base, tokenizer = load_base(whole, device="cpu")
    PeftModel.from_pretrained(base, adapter).merge_and_unload().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
