import os

import pytest
import torch


@pytest.fixture(autouse=True)
def device():
    """The bundle's trial on a CPU names that instead."""
    wanted = os.environ.get("COEVO_GPU_TESTS_ON", "cuda")
    if wanted == "cuda" and not torch.cuda.is_available():
        pytest.exit("The GPU tests need a CUDA GPU, and torch sees none", returncode=2)
    return wanted
