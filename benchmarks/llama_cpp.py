"""Race `eval` and `search` against llama.cpp: `python -m benchmarks.llama_cpp`.

It needs `llama-server` on the PATH. That gets the tree's tokens, sorted so that its prompt cache
serves best, and a model with no adapter to apply. It takes minutes, so it is timed once.
"""

import argparse
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import gguf
import httpx
import torch

from benchmarks import models
from benchmarks.speed import PLAY, REPEATS, apart, measure_of
from coevo.models.engine import Request
from coevo.models.loading import load_base
from coevo.models.tree import Tokens

FORMATS = (gguf.GGMLQuantizationType.F32, gguf.GGMLQuantizationType.Q8_0)
# Slots that decode together, and the seconds that a server may take to start.
SLOTS, PATIENCE = (1, 8), 60


def write_gguf(path: Path, kind: gguf.GGMLQuantizationType) -> None:
    model, tokenizer = load_base(
        models.SMOLLM.model_copy(update={"dtype": "float32"}), device="cpu"
    )
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(config.vocab_size)))
    tokenizer.save_pretrained(path.parent)
    gguf.SpecialVocab(path.parent, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs of a head, and transformers its two halves.
            weight = (
                weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
            )
        stored = kind if weight.dim() == 2 else FORMATS[0]
        data = gguf.quantize(weight.numpy(), stored)
        writer.add_tensor(str(names.get_name(name, (".weight",))), data, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serving(path: Path, slots: int) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"model": path, "host": "127.0.0.1", "port": port, "parallel": slots}
    options |= {"threads": torch.get_num_threads(), "ctx-size": 512 * slots, "cache-ram": 0}
    words = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
    with (
        subprocess.Popen(
            ["llama-server", "--log-disable", *words], stderr=subprocess.DEVNULL
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
    ):
        try:
            for _ in range(PATIENCE):
                time.sleep(1)
                with suppress(httpx.ConnectError):
                    if client.get("/health").is_success:
                        break
            yield client
        finally:
            server.terminate()


def ask(client: httpx.Client, prompts: Sequence[Tokens]) -> list[int]:
    """Each prompt's likeliest next token. It also reports the probabilities of the first 20."""
    body = {"prompt": prompts, "n_predict": 1, "n_probs": 20, "temperature": 0}
    replies: Any = client.post("/completion", json=body).raise_for_status().json()
    ordered = sorted(replies, key=lambda reply: reply["index"])
    return [reply["completion_probabilities"][0]["id"] for reply in ordered]


def race(name: str, files: Sequence[Path]) -> None:
    tree = apart(measure_of(name, models.REAL), "tree", REPEATS).seconds
    backbone = models.load(models.REAL, "tree")
    batches = [
        sorted({backbone.chat.turn_prompt(v.turn) for v in views}) for views in PLAY[name][0]()
    ]
    with backbone.playing(None) as engine:
        expected = [t for (t,) in engine.generate([Request(p, 1) for b in batches for p in b])]
    for file in files:
        for slots in SLOTS:
            with serving(file, slots) as client:
                ask(client, batches[0][:4])
                started = time.perf_counter()
                found = [token for batch in batches for token in ask(client, batch)]
                theirs = time.perf_counter() - started
            same = statistics.fmean(a == b for a, b in zip(found, expected, strict=True))
            print(
                f"{name}: tree {tree:.2f} s; llama.cpp in {file.stem} with {slots} slots "
                f"{theirs:.2f} s, ratio {theirs / tree:.2f}, same next token {same:.1%}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.parse_args()
    if not shutil.which("llama-server"):
        parser.error("llama-server is not on the PATH; conda-forge has it, in llama.cpp")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{kind.name}.gguf") for kind in FORMATS]
        for file, kind in zip(files, FORMATS, strict=True):
            write_gguf(file, kind)
        for name in PLAY:
            race(name, files)


if __name__ == "__main__":
    main()
