import gc
import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from tests.startup import sitecustomize

_paths = str(Path(sitecustomize.__file__).parent), os.environ.get("PYTHONPATH")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
for name in [name for name in os.environ if name.startswith(("PREFECT_", "MLFLOW_"))]:
    del os.environ[name]


@pytest.fixture(autouse=True, scope="session")
def own_state(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True, scope="module")
def one_tokenizer():
    """Only where tests have imported the loader, which takes seconds."""
    if "coevo.models.loading" not in sys.modules:
        yield
        return
    from tests import shared_tokenizer

    with pytest.MonkeyPatch.context() as patch:
        shared_tokenizer.install(patch)
        yield
    assert shared_tokenizer.is_unchanged(), "deepcopy a tokenizer before you add tokens to it"


@pytest.fixture(autouse=True)
def quick_collections():
    """Each trainer collects garbage twice, and would walk all that the libraries have imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def trackers(tmp_path_factory, own_state):
    """One Prefect server and one MLflow store, which take longer to start than a tiny run."""
    from flows.tracking.prefect_server import prefect_api
    from tests.flows.trackers import Trackers

    store = tmp_path_factory.mktemp("trackers")
    with prefect_api(store, socket.create_server(("127.0.0.1", 0))) as wait:
        wait()
        yield Trackers(store, os.environ["PREFECT_API_URL"])


@pytest.fixture(autouse=True)
def _restore_signal_handlers():
    """A command that a test calls in this process sets handlers, which later tests must not get."""
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE
    handlers = {number: signal.getsignal(number) for number in numbers}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
