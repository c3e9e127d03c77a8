"""Load a base model and its tokenizer, or say why not."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    BitsAndBytesConfig,
    LlamaConfig,
    TokenizersBackend,
)
from transformers.utils import logging
from transformers.utils.hub import cached_file

from coevo.core import UserError, explain_out_of_memory, need_extra
from coevo.models.devices import best_device, disable_cudnn_attention
from coevo.models.exports import OPTIONAL, commit_of, locate_model
from coevo.models.given import base_of, find_adapter, refuse_lfs_pointers
from coevo.models.settings import ModelSettings


def load_base(settings: ModelSettings, key: str = "model", device: str = "") -> tuple[Any, Any]:
    """The model, on `device` or any GPU, and its tokenizer. `key` is its place in the config.

    If the settings name an adapter, this loads only its base model.
    """
    tokenizer = load_tokenizer(settings, key)
    settings, device = resolve_base(settings, key), device or best_device()
    disable_cudnn_attention()
    dtype = choose_dtype(settings, key)
    if settings.load_in_4bit:
        need_extra(f"{key}.load_in_4bit", "bitsandbytes")
    smaller = f"name a smaller model in {settings.name_key(key)}, or set {key}.load_in_4bit=true"
    with (
        explain_load_errors(settings, key),
        explain_out_of_memory(f"loading {settings.name}", smaller),
    ):
        if settings.tiny:
            # Its weights are random, so `auto` has no speed to gain.
            model = _tiny(tokenizer).to(device, None if settings.dtype == "auto" else dtype)
        else:
            model = _pretrained(settings, dtype, device)
    return model.eval(), tokenizer


def resolve_base(settings: ModelSettings, key: str = "model") -> ModelSettings:
    with explain_load_errors(settings, key):
        settings = base_of(settings, key)
        refuse_lfs_pointers(Path(settings.name), settings.name_key(key))
    return settings


def choose_dtype(settings: ModelSettings, key: str = "model") -> torch.dtype:
    # On most CPUs bf16 matrix products are several times slower than fp32.
    fast_bf16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(
        including_emulation=False
    )
    if settings.dtype == "bfloat16" and torch.cuda.is_available() and not fast_bf16:
        raise UserError(
            f"{key}.dtype: {torch.cuda.get_device_name()} has no bfloat16; use auto or float32"
        )
    bf16 = settings.dtype == "bfloat16" or (settings.dtype == "auto" and fast_bf16)
    return torch.bfloat16 if bf16 else torch.float32


def load_tokenizer(settings: ModelSettings, key: str = "model", **options: object) -> Any:
    base = resolve_base(settings, key)
    with explain_load_errors(settings, key):
        # An adapter may bring the tokenizer and the template that it was trained with.
        name = locate_model(settings.name) if find_adapter(settings.name, key) else None
        own = name and cached_file(name, "tokenizer_config.json", **OPTIONAL)
        source = settings.model_copy(update={"name": name, "revision": None}) if own else base
    with explain_load_errors(source, key):
        tokenizer = AutoTokenizer.from_pretrained(source.name, **hub_options(source), **options)
    if not tokenizer.chat_template:
        raise UserError(
            f"{settings.name_key(key)}: {settings.name} has no chat template; "
            "use an instruction-tuned model"
        )
    return tokenizer


def shipped_tokenizer(name: str, **options: Any) -> Any:
    """An encoder's tokenizer, exactly as its `tokenizer.json` defines it, also once it is saved.

    `AutoTokenizer` takes only the vocabulary from that file and builds the rest anew, which drops a
    normalizer that was hardened against disguises. It does know the special tokens.
    """
    built = AutoTokenizer.from_pretrained(name, **options)
    file = cached_file(name, "tokenizer.json", revision=options.get("revision"), **OPTIONAL)
    if not (file and built.is_fast and type(built).__module__.startswith("transformers.models.")):
        return built
    attributes = ("model_input_names", "model_max_length", "padding_side", "truncation_side")
    known: dict[str, Any] = {attribute: getattr(built, attribute) for attribute in attributes}
    known |= built.special_tokens_map
    return TokenizersBackend.from_pretrained(name, **known, **options)


def load_config(settings: ModelSettings, key: str) -> Any:
    """A model's shape, without its weights."""
    settings = resolve_base(settings, key)
    with explain_load_errors(settings, key):
        if settings.tiny:
            return load_base(settings, key)[0].config
        return AutoConfig.from_pretrained(settings.name, **hub_options(settings)).get_text_config()


def context_window(model: Any) -> int | None:
    return getattr(model.config.get_text_config(), "max_position_embeddings", None)


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' loading report and progress bar, for a model in a user's program."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def explain_load_errors(settings: ModelSettings, key: str) -> Iterator[None]:
    name_key = settings.name_key(key)
    try:
        yield
    except SafetensorError as error:
        raise UserError(
            f"{name_key}: the weights of {settings.name} are damaged: {error}"
        ) from error
    except (OSError, ValueError) as error:
        if "trust_remote_code" in str(error):
            raise needs_trust(settings, key) from error
        cause = str(error).strip().splitlines()[0]
        raise UserError(
            f"{name_key}: cannot load {settings.name!r}: give a hub name or a folder ({cause})"
        ) from error


def needs_trust(settings: ModelSettings, key: str) -> UserError:
    return UserError(
        f"{settings.name_key(key)}: {settings.name} needs code from its own repository; if you "
        f"trust that, add +{key}.trust_remote_code=true"
    )


def base_revision(settings: ModelSettings) -> str | None:
    """The hub commit of a model that has been loaded. A folder or a random model has none."""
    return hub_revision(resolve_base(settings))


def hub_revision(settings: ModelSettings) -> str | None:
    if settings.tiny:
        return None
    if Path(settings.name).is_dir():
        return commit_of(settings.name)
    config = try_to_load_from_cache(settings.name, "config.json", revision=settings.revision)
    return Path(config).parent.name if isinstance(config, str) else None


def hub_options(settings: ModelSettings) -> dict[str, Any]:
    """`trust_remote_code` is always given, or transformers would prompt on an unseen terminal."""
    return {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}


def _pretrained(settings: ModelSettings, dtype: torch.dtype, device: str) -> Any:
    options = hub_options(settings) | {"dtype": dtype}
    if not settings.load_in_4bit:
        model: Any = AutoModelForCausalLM.from_pretrained(settings.name, **options)
        return model.to(device)
    four_bits = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=dtype,
        # ZeRO-3 can shard only floats.
        bnb_4bit_quant_storage=dtype,
    )
    model = AutoModelForCausalLM.from_pretrained(
        settings.name, quantization_config=four_bits, device_map={"": device}, **options
    )
    # On a CPU with AVX-512 bf16, bitsandbytes would repack the weights in place for inference,
    # though the same base is trained next.
    for module in model.modules():
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    return model


def _tiny(tokenizer: Any) -> Any:
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=8192,
        # Adapters cannot enlarge the frozen output layer, so it must start large enough to learn.
        initializer_range=0.3,
        eos_token_id=tokenizer.eos_token_id,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return AutoModelForCausalLM.from_config(config)
