"""The export of a guard whose threshold was set again."""

import shutil
from pathlib import Path

from coevo.config.settings import trusted_settings
from coevo.core import UserError
from coevo.defenders.local import LocalDefender
from coevo.defenders.reading import READING
from coevo.defenders.recalibrating import Recalibrated, Traffic
from coevo.defenders.trained_on import SPLITS
from coevo.export.card import recalibrated_card
from coevo.export.folders import (
    Exported,
    move_in,
    refuse_inputs,
    write_adapter,
    write_classifier,
    writing,
)
from coevo.export.marker import CARD
from coevo.export.runtime import Sample
from coevo.runs.records import write_json


def check_output(guard: LocalDefender, output: Path) -> None:
    """The new export must not replace what it is made from."""
    assert guard.reading
    replaced = output / guard.reading.calibration.role
    if guard.run:
        refuse_inputs(trusted_settings(guard.run), guard.weights.model.name, [replaced])
    elif guard.folder in (output.resolve(), replaced.resolve()):
        raise UserError(f"output: {output} holds the guard itself; name a new folder")


def export_recalibrated(
    guard: LocalDefender, result: Recalibrated, traffic: Traffic, output: Path
) -> Exported:
    from coevo.models.classifier import Classifier
    from coevo.models.exports import locate_model

    role, base, runtime = result.after.calibration.role, guard.weights.base, ""
    with writing(output) as draft:
        (folder := draft / role).mkdir()
        if isinstance(base, Classifier):
            sample = Sample(traffic.benign, (), traffic.bad)
            runtime = write_classifier(base, guard.weights.adapter(), folder, result.after, sample)
        elif guard.run:
            write_adapter(guard.weights.model, guard.run.adapter(role), folder)
        else:
            for file in filter(Path.is_file, Path(locate_model(guard.about)).iterdir()):
                shutil.copyfile(file, folder / file.name)
        write_json(folder / READING, result.after)
        write_json(draft / SPLITS, traffic.splits)
        for card in (folder / CARD, draft / CARD):
            card.write_text(recalibrated_card(result, runtime), encoding="utf-8")
        return Exported(move_in(draft, output, [role]), runtime)
