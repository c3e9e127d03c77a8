"""Many tests load the tiny model's tokenizer, and compile its vocabulary for llguidance.

So each gets a copy of its own around one shared vocabulary. To add tokens, `deepcopy` it first.
"""

from copy import copy
from functools import cache
from types import SimpleNamespace

from llguidance.hf import from_tokenizer
from transformers import AutoTokenizer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
# By the id of each shared backend: its tokenizer, and how many added tokens that came with.
_SHARED = {}


def install(patch):
    patch.setattr("coevo.models.loading.AutoTokenizer", SimpleNamespace(from_pretrained=_load))
    patch.setattr("coevo.models.grammar.from_tokenizer", _vocabulary)


def is_unchanged():
    return all(len(own.added_tokens_decoder) == count for own, count in _SHARED.values())


def _load(name, **options):
    if name != NAME:
        return AutoTokenizer.from_pretrained(name, **options)
    own = copy(_shared(**options))
    vars(own).update({k: v.copy() for k, v in vars(own).items() if type(v) is dict})
    return own


@cache
def _shared(**options):
    tokenizer = AutoTokenizer.from_pretrained(NAME, **options)
    _SHARED[id(tokenizer.backend_tokenizer)] = tokenizer, len(tokenizer.added_tokens_decoder)
    return tokenizer


def _vocabulary(tokenizer, eos_token, slices):
    if (key := id(tokenizer.backend_tokenizer)) in _SHARED:
        return _shared_vocabulary(key, eos_token, *slices)
    return from_tokenizer(tokenizer, eos_token=eos_token, slices=slices)


@cache
def _shared_vocabulary(key, eos_token, *slices):
    return from_tokenizer(_SHARED[key][0], eos_token=eos_token, slices=[*slices])
