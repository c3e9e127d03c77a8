"""The GPU tests and the benchmark, for a machine with no network.

`gather`, on any machine with one, packs what a machine with torch, transformers, PEFT and
accelerate lacks. `run` uses only that and the standard library.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
# As wheels they would take over 60 MiB, most of it pyarrow's.
ARCHIVE = ROOT / ".gpu-bundle" / "bundle.tar.xz"
REQUIREMENTS = Path(__file__).with_name("bundle.txt")
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
# pip matches a wheel's version of glibc exactly.
PLATFORMS = [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 32)]


def gather(python: str) -> None:
    from huggingface_hub import hf_hub_download

    with TemporaryDirectory() as folder:
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        install += ["--only-binary=:all:", f"--python-version={python}", *PLATFORMS]
        install += ["--platform=manylinux2014_x86_64", f"--requirement={REQUIREMENTS}"]
        subprocess.run([*install, f"--target={folder}/python{python}"], check=True)
        for file in ("config", "tokenizer", "tokenizer_config", "special_tokens_map"):
            hf_hub_download(TOKENIZER, f"{file}.json", cache_dir=f"{folder}/hub")
        shutil.make_archive(str(ARCHIVE).removesuffix(".tar.xz"), "xztar", folder)
    print(f"Wrote {ARCHIVE.relative_to(ROOT)}: {ARCHIVE.stat().st_size / 2**20:.1f} MiB.")


def run(cpu: bool) -> int:
    if not ARCHIVE.exists():
        sys.exit(f"{ARCHIVE} is missing; run `make gpu-bundle` on a machine with a network")
    started, python = time.monotonic(), "{}.{}".format(*sys.version_info)
    with TemporaryDirectory() as folder:
        subprocess.run(["tar", "-xf", ARCHIVE, "-C", folder], check=True)
        if not (packages := Path(folder, f"python{python}")).is_dir():
            sys.exit(
                f"The bundle is for another Python; run `make gpu-bundle ARGS=--python={python}`"
            )
        environment = os.environ | {
            "PYTHONPATH": str(packages),
            "PYTHONUNBUFFERED": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "HF_HUB_CACHE": f"{folder}/hub",
            "HF_HUB_OFFLINE": "1",
            **({"CUDA_VISIBLE_DEVICES": "", "COEVO_GPU_TESTS_ON": "cpu"} if cpu else {}),
        }

        def status(*words: str) -> int:
            return subprocess.call([sys.executable, "-m", *words], cwd=ROOT, env=environment)

        tested = status("pytest", "-q", "-m", "gpu", "tests/gpu/test_engine.py")
        # 1 is a failed test, after which the figures are still worth having.
        if tested > 1:
            return tested
        timed = status("benchmarks.speed", "--model", "qwen2.5-tiny" if cpu else "qwen2.5-1.5b")
    print(f"That took {time.monotonic() - started:.0f} s.")
    return tested or timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["gather", "run"])
    parser.add_argument("--python", default="3.12", help="gather for this version of Python")
    parser.add_argument("--cpu", action="store_true", help="try the run here, on a tiny shape")
    arguments = parser.parse_args()
    if arguments.command == "run":
        sys.exit(run(arguments.cpu))
    gather(arguments.python)


if __name__ == "__main__":
    main()
