"""What code without a model needs of its tokenizer: the scripts that it reads, and token counts."""

from functools import cached_property
from typing import Any

from coevo.models.settings import ModelSettings
from coevo_guard.scripts import scripts_of_vocabulary


def scripts_of(tokenizer: Any) -> frozenset[str]:
    """The writing systems that it has words of. Tokens are decoded, since some spell bytes."""
    return scripts_of_vocabulary(
        tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    )


class LazyTokenize:
    """It loads with the first text."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    def __call__(self, text: str) -> list[int]:
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        return [start for start, _ in encoded["offset_mapping"]]

    @cached_property
    def _tokenizer(self) -> Any:
        from coevo.models.loading import load_tokenizer

        # In a prompt, a control token's spelling is plain text, so it must count as that.
        return load_tokenizer(self._settings, split_special_tokens=True, model_max_length=2**30)
