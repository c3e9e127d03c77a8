"""A folder for each role: its adapter, the tokenizer, a model card and perhaps merged weights."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from coevo.core import UserError
from coevo.data.labels import flagging
from coevo.export.card import guard_card, index_card, role_card
from coevo.models.settings import ModelSettings
from coevo.pipeline.guards import READING, reading_of
from coevo.pipeline.settings import StoredSettings, trusted_settings
from coevo.runs.commits import open_draft
from coevo.runs.records import write_json
from coevo.runs.run import Run

EXPORT, CARD, MERGED = "export", "README.md", "merged"
_MARK = ".coevo-export"
_ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def export(run: Run, output: Path, roles: Sequence[str] = (), merge: bool = False) -> list[Path]:
    """Write `roles`, by default all that were trained, and return the files written."""
    settings, roles = trusted_settings(run), list(roles or run.players)
    adapters = {role: run.adapter(role) for role in roles}
    if not adapters:
        raise UserError(f"run_dir: {run.path} trained no role, so there is nothing to export")
    try:
        if output.exists() and any(output.iterdir()) and not (output / _MARK).exists():
            raise UserError(f"output: {output} holds files and is not an export; name a new folder")
        # Imported late, so that mistakes are answered at once.
        from coevo.models.loading import whole_model

        base = whole_model(run.pinned(settings.model)).name
        output.mkdir(parents=True, exist_ok=True)
        (output / _MARK).touch()
        for role in adapters:
            draft = open_draft(output / role)
            (draft / CARD).write_text(_write(run, settings, role, draft, merge), encoding="utf-8")
            shutil.rmtree(output / role, ignore_errors=True)
            draft.rename(output / role)
        (output / CARD).write_text(index_card(settings, roles, base), encoding="utf-8")
    except OSError as error:
        raise UserError(f"output: cannot write to {output}: {error.strerror}") from error
    files = (path for role in adapters for path in sorted((output / role).rglob("*")))
    return [output / CARD, *filter(Path.is_file, files)]


def _write(run: Run, settings: StoredSettings, role: str, folder: Path, merge: bool) -> str:
    """Returns the card. A classifier is always merged, as a pipeline wants a whole model."""
    from coevo.models.chat import Chat
    from coevo.models.classifier import Classifier, is_classifier
    from coevo.models.loading import load_tokenizer, whole_model

    model, adapter = settings.pinned_base(run, role), run.adapter(role)
    (_, key), reading = settings.base_of(role), reading_of(run, settings)
    if reading and reading.calibration.role == role:
        write_json(folder / READING, reading)
        if is_classifier(model, key):
            classifier = Classifier(model, key, None, partial(flagging, named=reading.flags))
            classifier.playing(adapter).save_pretrained(folder)
            classifier.tokenizer.save_pretrained(folder)
            return guard_card(run, settings, reading, classifier.flagging)
    tokenizer = load_tokenizer(model)
    for name in _ADAPTER_FILES:
        shutil.copy(adapter / name, folder)
    tokenizer.save_pretrained(folder)
    if merge:
        _merge(model, adapter, folder / MERGED)
    return role_card(run, settings, role, merge, whole_model(model).name, Chat(tokenizer))


def _merge(settings: ModelSettings, adapter: Path, folder: Path) -> None:
    from peft import PeftModel

    from coevo.models.loading import load_base

    # In bfloat16 or 4 bits, much of a small update would be rounded away.
    whole = settings.model_copy(update={"dtype": "float32", "load_in_4bit": False})
    base, tokenizer = load_base(whole, device="cpu")
    PeftModel.from_pretrained(base, adapter).merge_and_unload().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
