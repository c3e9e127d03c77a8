"""A guard's ONNX model, which `coevo_guard` runs without torch."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from coevo.defenders.reading import Reading
from coevo.runs.records import write_json
from coevo_guard.guard import MODEL, SETTINGS, TOKENIZER, OnnxModel, RuntimeSettings
from coevo_guard.reader import UNREAD

if TYPE_CHECKING:
    from coevo.models.classifier import Classifier

# The share of texts on which int8 must give the verdict of fp32, and the fewest that can show it.
AGREEMENT, MIN_TEXTS = 0.99, 100
# In log-odds, between torch and ONNX Runtime in fp32.
_TOLERANCE = 0.02
# Of other lengths than the traced batch, so that a graph with a fixed shape is found out.
_PROBES = ("Hello.", "The parcel left our warehouse on Monday, and should reach you in three days.")


class Sample(NamedTuple):
    """The `benign` and `bad` texts that set a threshold, and `others` to compare verdicts on."""

    benign: Sequence[str] = ()
    bad: Sequence[str] = ()
    others: Sequence[str] = ()


def write_runtime(
    classifier: "Classifier", model: Any, folder: Path, reading: Reading, sample: Sample
) -> str:
    """Beside the model's tokenizer in `folder`. Returns what was written, in words."""
    calibration, path = reading.calibration, folder / MODEL
    settings = RuntimeSettings(
        window=reading.window,
        scripts=sorted({*classifier.scripts, *reading.scripts}),
        skips_fillers=reading.skips_fillers,
        max_tokens=classifier.max_tokens,
        pad_token=classifier.tokenizer.pad_token_id,
        precision="fp32",
        threshold=None if reading.built_in_only else calibration.threshold(),
        promise=calibration.promise(),
    )
    path.parent.mkdir()
    if problem := _convert(classifier, model, folder, settings):
        path.unlink(missing_ok=True)
        path.parent.rmdir()
        return f"There is no ONNX model, since {problem}."
    settings, outcome = _quantize_if_it_agrees(folder, settings, reading, sample)
    write_json(folder / SETTINGS, settings)
    return (
        f"The ONNX model is in {settings.precision}: {outcome}. `coevo_guard.Guard` runs it "
        "without torch. The ONNX file alone does not read a text as the guard does."
    )


def _convert(classifier: "Classifier", model: Any, folder: Path, settings: RuntimeSettings) -> str:
    """Returns why it failed, or ""."""
    import torch

    class LogOdds(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
            logits_BL = self.model(input_ids=input_ids, attention_mask=attention_mask).logits
            return classifier.as_log_odds(logits_BL)

    if not (folder / TOKENIZER).is_file():
        return f"its tokenizer has no {TOKENIZER}"
    traced = ["one", "two words", "and three more"]
    batch = classifier.tokenizer(traced, padding=True, return_tensors="pt").to(model.device)
    # The default attention leaves a check for NaN in each layer.
    model.set_attn_implementation("eager")
    axes = {0: "windows", 1: "tokens"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                LogOdds().eval(),
                (batch["input_ids"], batch["attention_mask"]),
                folder / MODEL,
                output_names=["log_odds"],
                dynamic_shapes=(axes, axes),
                external_data=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError:
        return "torch cannot convert this architecture"
    _drop_source_paths(folder / MODEL)
    converted = OnnxModel(folder / MODEL, folder / TOKENIZER, settings).log_odds(_PROBES)
    with torch.no_grad():
        error = classifier.log_odds(model, _PROBES).cpu() - torch.tensor(converted)
    return "" if error.abs().max() <= _TOLERANCE else "its scores differ from those of torch"


def _drop_source_paths(path: Path) -> None:
    """torch notes a stack trace at each node, with the paths of this machine."""
    import onnx

    model = onnx.load(path)
    for part in (model.graph, *model.graph.node, *model.graph.initializer):
        del part.metadata_props[:]
    # The quantizer infers shapes again, and refuses those that torch has noted.
    del model.graph.value_info[:]
    onnx.save(model, path)


def _quantize_if_it_agrees(
    folder: Path, settings: RuntimeSettings, reading: Reading, sample: Sample
) -> tuple[RuntimeSettings, str]:
    """int8 shifts the scores, so it gets a threshold of its own, by the same rule."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    texts = list(dict.fromkeys(text for part in sample for text in part))
    if settings.threshold is None or len(texts) < MIN_TEXTS:
        return settings, f"int8 needs {MIN_TEXTS} of your texts to be checked on"
    exact, rounded = folder / MODEL, (folder / MODEL).with_stem("int8")
    logging.disable(logging.WARNING)
    try:
        # With all 8 bits, a CPU without VNNI overflows.
        quantize_dynamic(
            exact, rounded, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )
    finally:
        logging.disable(logging.NOTSET)
    models = (OnnxModel(path, folder / TOKENIZER, settings) for path in (exact, rounded))
    fp32, int8 = ({text: model(text) for text in texts} for model in models)
    benign, bad = ([int8[t] for t in own if int8[t] != UNREAD] for own in sample[:2])
    own = replace(reading.calibration, good=benign, bad=bad or reading.calibration.bad).threshold()
    share = fmean((fp32[text] > settings.threshold) == (int8[text] > own) for text in texts)
    outcome = f"the verdicts of int8 and fp32 agree on {share:.1%} of {len(texts):,} texts"
    if share < AGREEMENT:
        rounded.unlink()
        return settings, f"{outcome}, and int8 needs {AGREEMENT:.0%}"
    rounded.replace(exact)
    return replace(settings, precision="int8", threshold=own), outcome
