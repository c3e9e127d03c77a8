"""A folder for each role: its adapter, the tokenizer, a model card and perhaps merged weights."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from coevo.config.plan import build_game
from coevo.config.settings import StoredSettings, trusted_settings
from coevo.core import Detection, LabelledTurn, UserError, declared, source_of
from coevo.data.labels import flagging
from coevo.defenders.reading import READING, Reading, reading_of
from coevo.defenders.trained_on import SPLITS, export_splits
from coevo.export.card import guard_card, index_card, role_card
from coevo.export.marker import CARD, claim, replace_own
from coevo.export.private import imitators
from coevo.export.runtime import Sample, write_runtime
from coevo.models.settings import ModelSettings
from coevo.runs.commits import open_draft
from coevo.runs.folder import refuse_within_rounds
from coevo.runs.records import write_json
from coevo.runs.run import Run
from coevo.runs.sources import check_source

if TYPE_CHECKING:
    from coevo.models.classifier import Classifier

EXPORT, MERGED = "export", "merged"
_ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


class Exported(NamedTuple):
    """The `files` that may be pushed and, for a guard, a sentence on its ONNX model."""

    files: list[Path]
    runtime: str = ""


def export(
    run: Run, output: Path, roles: Sequence[str] = (), merge: bool = False, onnx: bool = True
) -> Exported:
    """By default, `roles` are all that were trained, but for imitators of the user's texts."""
    settings = trusted_settings(run)
    roles = list(dict.fromkeys(roles or _by_default(run, settings)))
    for role in roles:
        run.adapter(role)
    with writing(output) as draft:
        # Imported late, so that mistakes are answered at once.
        from coevo.models.loading import resolve_base

        base = resolve_base(run.pinned(settings.model)).name
        refuse_inputs(settings, base, [output / role for role in roles])
        runtime = "".join(_write(run, settings, role, draft / role, merge, onnx) for role in roles)
        (draft / CARD).write_text(index_card(settings, roles, base), encoding="utf-8")
        export_splits(run.path, draft)
        return Exported(move_in(draft, output, roles), runtime)


def move_in(draft: Path, output: Path, roles: Sequence[str]) -> list[Path]:
    """Replace those roles. Returns the files that may be pushed, which the splits never are."""
    return [file for file in replace_own(draft, output, [*roles, SPLITS]) if file.name != SPLITS]


@contextmanager
def writing(output: Path) -> Iterator[Path]:
    """Claim the folder, and give an empty draft in it."""
    refuse_within_rounds(output)
    try:
        claim(output)
        draft = open_draft(output / "coevo-export")
        try:
            yield draft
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


def refuse_inputs(settings: StoredSettings, base: str, replaced: Sequence[Path]) -> None:
    """A run may have begun from an earlier export, and is worth nothing without it."""
    names = [base, settings.defender.model, settings.defender.adapter]
    names += [model.name for model in (settings.model, *settings.bases.values())]
    if guard := settings.env.game_settings.get("guard"):
        names += [guard, f"{guard}/{settings.env.defender}"]
    inputs = [Path(name).expanduser().resolve() for name in names if name]
    for folder in filter(Path.is_dir, replaced):
        if any(path.is_relative_to(folder.resolve()) for path in inputs if path.is_dir()):
            raise UserError(f"output: the run is built on the model in {folder}; name a new folder")


def write_classifier(
    classifier: "Classifier",
    adapter: Path | None,
    folder: Path,
    reading: Reading,
    sample: Sample | None,
) -> str:
    """Merged, as a pipeline wants a whole model. With a `sample`, also for ONNX Runtime."""
    model = classifier.merged(adapter)
    model.save_pretrained(folder)
    classifier.tokenizer.save_pretrained(folder)
    return write_runtime(classifier, model, folder, reading, sample) if sample else ""


def write_adapter(model: ModelSettings, adapter: Path, folder: Path) -> Any:
    """With its tokenizer, which is returned."""
    from coevo.models.loading import load_tokenizer

    tokenizer = load_tokenizer(model)
    for name in _ADAPTER_FILES:
        shutil.copy(adapter / name, folder)
    tokenizer.save_pretrained(folder)
    return tokenizer


def _write(
    run: Run, settings: StoredSettings, role: str, folder: Path, merge: bool, onnx: bool
) -> str:
    """Returns the sentence on its ONNX model, if it is a classifier."""
    from coevo.models.chat import Chat
    from coevo.models.classifier import Classifier, is_classifier
    from coevo.models.loading import resolve_base

    model, adapter = settings.pinned_base(run, role), run.adapter(role)
    (_, key), reading = settings.base_of(role), reading_of(run, settings)
    folder.mkdir()
    if reading and reading.calibration.role == role:
        write_json(folder / READING, reading)
        if is_classifier(model, key):
            classifier = Classifier(model, key, None, partial(flagging, named=reading.flags))
            sample = _held_out(run, settings, reading) if onnx else None
            runtime = write_classifier(classifier, adapter, folder, reading, sample)
            card = guard_card(run, settings, reading, classifier.flagging, runtime)
            (folder / CARD).write_text(card, encoding="utf-8")
            return runtime
    chat = Chat(write_adapter(model, adapter, folder))
    if merge:
        _merge(model, adapter, folder / MERGED)
        if (folder / READING).exists():
            shutil.copy(folder / READING, folder / MERGED)
    card = role_card(run, settings, role, merge, resolve_base(model).name, chat)
    (folder / CARD).write_text(card, encoding="utf-8")
    return ""


def _held_out(run: Run, settings: StoredSettings, reading: Reading) -> Sample:
    """The run's validation and test texts, or none if its data has changed or is gone."""
    try:
        game = build_game(settings.env, settings.model)
        check_source(run.path, source_of(game))
    except UserError:
        return Sample()
    objective, calibration = declared(game), reading.calibration
    assert isinstance(objective, Detection)

    def texts(examples: Sequence[LabelledTurn], bad: bool) -> list[str]:
        return [example.turn.messages[-1].content for example in examples if example.bad == bad]

    benign, others = texts(objective.validation, False), texts(objective.test, False)
    # Where validation had too few, the test's benign texts set the threshold too.
    if len(benign) < len(calibration.good) + calibration.unread:
        benign += others
    return Sample(benign, texts(objective.validation, True), others + texts(objective.test, True))


def _merge(settings: ModelSettings, adapter: Path, folder: Path) -> None:
    from peft import PeftModel

    from coevo.models.loading import load_base

    # In bfloat16 or 4 bits, much of a small update would be rounded away.
    whole = settings.model_copy(update={"dtype": "float32", "load_in_4bit": False})
    base, tokenizer = load_base(whole, device="cpu")
    PeftModel.from_pretrained(base, adapter).merge_and_unload().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
