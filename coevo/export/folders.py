"""A folder for each role: its adapter, the tokenizer, a model card and perhaps merged weights."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from coevo.config.settings import StoredSettings, trusted_settings
from coevo.core import UserError
from coevo.data.labels import flagging
from coevo.defenders.reading import READING, reading_of
from coevo.defenders.trained_on import SPLITS, export_splits
from coevo.export.card import guard_card, index_card, role_card
from coevo.export.marker import CARD, claim, replace_own
from coevo.export.private import imitators
from coevo.models.settings import ModelSettings
from coevo.runs.commits import open_draft
from coevo.runs.folder import refuse_within_rounds
from coevo.runs.records import write_json
from coevo.runs.run import Run

EXPORT, MERGED = "export", "merged"
_ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def export(run: Run, output: Path, roles: Sequence[str] = (), merge: bool = False) -> list[Path]:
    """Write `roles`, and return the files that may be pushed.

    By default they are all that were trained, but for those that imitate the user's texts.
    """
    settings = trusted_settings(run)
    roles = list(dict.fromkeys(roles or _by_default(run, settings)))
    for role in roles:
        run.adapter(role)
    refuse_within_rounds(output)
    try:
        claim(output)
        # Imported late, so that mistakes are answered at once.
        from coevo.models.loading import resolve_base

        base = resolve_base(run.pinned(settings.model)).name
        _refuse_inputs(settings, base, [output / role for role in roles])
        draft = open_draft(output / "coevo-export")
        try:
            for role in roles:
                (draft / role).mkdir()
                card = _write(run, settings, role, draft / role, merge)
                (draft / role / CARD).write_text(card, encoding="utf-8")
            (draft / CARD).write_text(index_card(settings, roles, base), encoding="utf-8")
            export_splits(run.path, draft)
            written = replace_own(draft, output, [*roles, SPLITS])
            return [file for file in written if file.name != SPLITS]
        finally:
            shutil.rmtree(draft)
    except OSError as error:
        raise UserError(f"output: cannot write to {output}: {error.strerror}") from error


def _by_default(run: Run, settings: StoredSettings) -> list[str]:
    if not run.players:
        raise UserError(f"run_dir: {run.path} trained no role, so there is nothing to export")
    private = imitators(run, settings)
    if roles := [role for role in run.players if role not in private]:
        return roles
    raise UserError(
        f"roles: all that {run.path} trained has learned from your texts, and can repeat them; "
        f"to export it all the same, add roles={','.join(private)}"
    )


def _refuse_inputs(settings: StoredSettings, base: str, replaced: Sequence[Path]) -> None:
    """A run may have begun from an earlier export, and is worth nothing without it."""
    names = [base, settings.defender.model, settings.defender.adapter]
    names += [model.name for model in (settings.model, *settings.bases.values())]
    if guard := settings.env.game_settings.get("guard"):
        names += [guard, f"{guard}/{settings.env.defender}"]
    inputs = [Path(name).expanduser().resolve() for name in names if name]
    for folder in filter(Path.is_dir, replaced):
        if any(path.is_relative_to(folder.resolve()) for path in inputs if path.is_dir()):
            raise UserError(f"output: the run is built on the model in {folder}; name a new folder")


def _write(run: Run, settings: StoredSettings, role: str, folder: Path, merge: bool) -> str:
    """Returns the card. A classifier is always merged, as a pipeline wants a whole model."""
    from coevo.models.chat import Chat
    from coevo.models.classifier import Classifier, is_classifier
    from coevo.models.loading import load_tokenizer, resolve_base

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
        if (folder / READING).exists():
            shutil.copy(folder / READING, folder / MERGED)
    return role_card(run, settings, role, merge, resolve_base(model).name, Chat(tokenizer))


def _merge(settings: ModelSettings, adapter: Path, folder: Path) -> None:
    from peft import PeftModel

    from coevo.models.loading import load_base

    # In bfloat16 or 4 bits, much of a small update would be rounded away.
    whole = settings.model_copy(update={"dtype": "float32", "load_in_4bit": False})
    base, tokenizer = load_base(whole, device="cpu")
    PeftModel.from_pretrained(base, adapter).merge_and_unload().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
