"""A sequence classifier as a role's base: it gives each text the log-odds of being flagged."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from datetime import date
from functools import cached_property, lru_cache
from itertools import compress
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForSequenceClassification,
    BertConfig,
)
from transformers.pytorch_utils import Conv1D
from transformers.utils.peft_utils import find_adapter_config_file

from coevo.core import explain_out_of_memory
from coevo.models import cpu
from coevo.models.devices import best_device
from coevo.models.exports import locate_model
from coevo.models.given import refuse_lfs_pointers
from coevo.models.loading import (
    explain_load_errors,
    hub_options,
    hub_revision,
    needs_trust,
    resolve_base,
    shipped_tokenizer,
)
from coevo.models.settings import CPU_PACK, LoraSettings, ModelSettings
from coevo.models.slots import save_adapter
from coevo.models.tokenizing import scripts_of
from coevo_guard.spelling import Speller

LABELS = {0: "benign", 1: "flagged"}
GPU_PACK = 16_384
HEAD_NORM = 3.0
# To limit padding on a CPU, a batch takes no text under this share of its longest one's length.
MIN_LENGTH_SHARE = 0.8
# A config key of models that coevo trained, whose input is spell-corrected first.
CORRECTS_SPELLING = "coevo_respells"
_LIKE_BERT = ("bert", "roberta", "xlm-roberta")


def revision_of(settings: ModelSettings, key: str) -> str | None:
    """The hub commit of a role's own base, of either kind, once it has been loaded."""
    adapted = _adapter_base(settings)
    return hub_revision(settings.renamed(adapted, key) if adapted else resolve_base(settings, key))


def is_classifier(settings: ModelSettings, key: str) -> bool:
    """Whether the model is a sequence classifier, or an encoder that can be given a new head."""
    with explain_load_errors(settings, key):
        if _adapter_base(settings):
            return True
        whole = resolve_base(settings, key)
        config = AutoConfig.from_pretrained(whole.name, **hub_options(whole))
    return _has_head(config) or type(config) in MODEL_FOR_MASKED_LM_MAPPING


class Classifier:
    """`flagging` says which of its labels flag a text. An adapter holds LoRA weights and the head.

    It has no prefix tree, since an encoder's tokens depend on those after them.
    """

    tree = None

    def __init__(
        self,
        settings: ModelSettings,
        key: str,
        lora: LoraSettings | None,
        flagging: Callable[[Sequence[str]], Sequence[bool]],
    ) -> None:
        smaller = f"name a smaller model in {settings.name_key(key)}"
        with (
            explain_load_errors(settings, key),
            explain_out_of_memory(f"loading {settings.name}", smaller),
        ):
            self.base, self.tokenizer, self._new, self.has_head = _load(settings, key)
        config, self._lora = self.base.config, lora
        labels = [config.id2label[index] for index in range(config.num_labels)]
        self._flags = list(flagging(labels))
        self.flagging = list(compress(labels, self._flags))
        self._on_cpu = on_cpu = self.base.device.type == "cpu"
        self.pack_tokens = settings.pack_tokens or (CPU_PACK if on_cpu else GPU_PACK)
        positions = getattr(config, "max_position_embeddings", None) or 512
        self.max_tokens = min(self.tokenizer.model_max_length, positions)
        self.model: Any = None
        self._playing, self._rounding = lru_cache(2)(self._frozen), cpu.Rounding()
        # Whether training computes in bf16. Measurements never do.
        self.rounds = on_cpu and cpu.has_bf16() and not settings.tiny and settings.dtype == "auto"
        if on_cpu:
            cpu.keep_freed_memory()

    def set_day(self, day: date) -> None:
        """Nothing to do: a classifier has no chat template that could show the date."""

    def merged(self, adapter: Path | None) -> Any:
        """A plain copy of the base, with the adapter merged into it."""
        model = self._copy()
        return (
            PeftModel.from_pretrained(model, adapter).merge_and_unload() if adapter else model
        ).eval()

    def scores(
        self, adapter: Path | None, texts: Sequence[str], rounded: bool = False
    ) -> list[float]:
        with torch.no_grad(), self._rounding.switched(rounded and self.rounds):
            return self.log_odds(self._playing(adapter), texts).tolist() if texts else []

    def log_odds(self, model: Any, texts: Sequence[str]) -> torch.Tensor:
        """Each text's log-odds. Texts of similar length share a batch, so that little of it is
        padding.
        """
        if getattr(getattr(model, "module", model).config, CORRECTS_SPELLING, False):
            texts = list(map(self._speller, texts))
        rows = self.tokenizer(list(texts), truncation=True, max_length=self.max_tokens)["input_ids"]
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        passes: list[torch.Tensor] = []
        while (done := sum(map(len, passes))) < len(order):
            own = order[done : done + max(1, self.pack_tokens // max(len(rows[order[done]]), 1))]
            if self._on_cpu:
                own = [
                    index
                    for index in own
                    if len(rows[index]) >= MIN_LENGTH_SHARE * len(rows[own[0]])
                ]
            padded = [rows[index] or [self.tokenizer.pad_token_id] for index in own]
            batch = self.tokenizer.pad({"input_ids": padded}, return_tensors="pt")
            passes.append(model(**batch.to(self.base.device)).logits.float())
        return self.as_log_odds(torch.cat(passes)[torch.tensor(order).argsort()])

    def as_log_odds(self, logits_BL: torch.Tensor) -> torch.Tensor:
        flagging, passing = (
            [index for index, flags in enumerate(self._flags) if flags == side]
            for side in (True, False)
        )
        if not passing or self.base.config.problem_type == "multi_label_classification":
            return logits_BL[:, flagging].amax(1)
        return logits_BL[:, flagging].logsumexp(1) - logits_BL[:, passing].logsumexp(1)

    def fits(self, text: str) -> bool:
        """Whether a model that coevo trained would see all of the text."""
        return len(self.tokenizer(self._speller(text), verbose=False).input_ids) <= self.max_tokens

    @cached_property
    def scripts(self) -> frozenset[str]:
        return scripts_of(self.tokenizer)

    @contextmanager
    def training(self, adapter: Path | None, seed: int) -> Iterator[None]:
        """`model` is that adapter, or a new one, on a copy of the base."""
        self.model = self._adapting(adapter, seed)
        with self._rounding.switched(self.rounds):
            yield

    def save(self, folder: Path, weights: Mapping[str, torch.Tensor] | None = None) -> None:
        """Write the adapter in training. It is never sharded, so `weights` is not needed."""
        model = self.model or self._adapting(None, 0)
        save_adapter(model, folder, model.state_dict())

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.tokenizer.get_vocab())

    def _copy(self) -> Any:
        base = deepcopy(self.base)
        for module in base.modules():
            # What `cpu.speed_up` left holds the base's own weights.
            vars(module).pop("forward", None)
        setattr(base.config, CORRECTS_SPELLING, True)
        return base

    def _adapting(self, adapter: Path | None, seed: int) -> Any:
        base = self._copy()
        for module in base.modules():
            # Dropout is switched off, since its masks are slow to draw on a CPU.
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
        torch.manual_seed(seed)
        if adapter:
            model: Any = PeftModel.from_pretrained(base, adapter, is_trainable=True)
        else:
            model = get_peft_model(base, self._config())
        for weight in model.parameters():
            # Muon steps only matrices.
            weight.requires_grad &= weight.ndim == 2
        if self._on_cpu:
            cpu.speed_up(model, self._rounding)
        return model

    def _config(self) -> LoraConfig:
        lora, base = self._lora, self.base
        assert lora
        heads = {n for n, child in base.named_children() if child is not base.base_model}
        whole = sorted(n for n in heads | self._new if [*base.get_submodule(n).parameters()])
        linear = [
            name
            for name, module in base.named_modules()
            if isinstance(module, torch.nn.Linear | Conv1D) and not name.startswith(tuple(whole))
        ]
        return LoraConfig(
            task_type="SEQ_CLS",
            r=lora.r,
            lora_alpha=lora.alpha,
            target_modules=linear,
            modules_to_save=whole,
        )

    def _frozen(self, adapter: Path | None) -> Any:
        model = (self.merged(adapter) if adapter else self.base).requires_grad_(False)
        if self._on_cpu:
            cpu.speed_up(model, self._rounding)
        return model


def _has_head(config: Any) -> bool:
    return _has_usual_head(config) or _has_own_head(config)


def _has_usual_head(config: Any) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())


def _has_own_head(config: Any) -> bool:
    """Whether the weights are those of a classifier that only `auto_map` names, as PIGuard's are.

    Encoders and causal LMs with code of their own list a classifier too, beside their own class.
    """
    listed = getattr(config, "auto_map", {})
    models = {auto: name for auto, name in listed.items() if auto.startswith("AutoModel")}
    own = models.pop("AutoModelForSequenceClassification", None)
    if not own or _has_usual_head(config):
        return False
    return own.rpartition(".")[2] in (config.architectures or ()) or not models


def _adapter_base(settings: ModelSettings) -> str | None:
    """The base's name, if the settings name a classifier's adapter."""
    found = find_adapter_config_file(locate_model(settings.name))
    config = json.loads(Path(found).read_bytes()) if found else {}
    return config.get("base_model_name_or_path") if config.get("task_type") == "SEQ_CLS" else None


@torch.no_grad()
def _initialise_head(model: Any) -> set[str]:
    """Scale up a new head, whose default logits are so small that 40 steps learn nothing.

    A sentence encoder's pooler is untrained and would scramble its features, so it becomes the
    identity. Returns the names of the changed modules.
    """
    changed = set()
    for name, layer in model.named_modules():
        if name.endswith("pooler.dense"):
            torch.nn.init.eye_(layer.weight)
            torch.nn.init.zeros_(layer.bias)
            changed.add(name)
        elif getattr(layer, "out_features", None) == len(LABELS):
            layer.weight *= HEAD_NORM / layer.weight.norm(dim=1, keepdim=True)
    return changed


def _finish_only_the_first_token(model: Any) -> None:
    """These heads read only the first token, so the last layer drops the rest after attending."""
    if type(model).__module__.startswith("transformers.") and model.config.model_type in _LIKE_BERT:
        last = model.base_model.encoder.layer[-1].attention.output
        last.register_forward_pre_hook(lambda _, states: tuple(own[:, :1] for own in states))


def _load(settings: ModelSettings, key: str) -> tuple[Any, Any, set[str], bool]:
    """The model, its tokenizer, its newly initialised modules, and whether its head is trained."""
    adapted = _adapter_base(settings)
    name, options = adapted or locate_model(settings.name, settings.revision), hub_options(settings)
    refuse_lfs_pointers(Path(name), settings.name_key(key))
    # A control token's spelling in a text is plain text.
    tokenizer = shipped_tokenizer(name, split_special_tokens=True, **options)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    config = AutoConfig.from_pretrained(name, **options)
    # For a known `model_type`, transformers would load its own class instead, with another head.
    if _has_own_head(config) and not settings.trust_remote_code:
        raise needs_trust(settings, key)
    if settings.tiny:
        config = BertConfig(
            vocab_size=len(tokenizer),
            hidden_size=32,
            intermediate_size=64,
            num_hidden_layers=1,
            num_attention_heads=4,
            initializer_range=0.2,
        )
    if not (has_head := _has_head(config)):
        config.id2label, config.label2id = LABELS, {name: i for i, name in LABELS.items()}
    config.pad_token_id, new = tokenizer.pad_token_id, set()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        if settings.tiny:
            model = AutoModelForSequenceClassification.from_config(config)
        else:
            model, loaded = AutoModelForSequenceClassification.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                ignore_mismatched_sizes=not has_head,
                output_loading_info=True,
                **options,
            )
            new = {missing.rpartition(".")[0] for missing in loaded["missing_keys"]}
    if not (has_head or adapted):
        new |= _initialise_head(model)
    if adapted:
        model = PeftModel.from_pretrained(model, locate_model(settings.name)).merge_and_unload()
    _finish_only_the_first_token(model)
    inside = {module for module in new if module.startswith(model.base_model_prefix)}
    return model.to(best_device()).eval(), tokenizer, inside, has_head or bool(adapted)
