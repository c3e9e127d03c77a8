"""Entry points: the only code that imports Hydra, Prefect or MLflow."""

import os
import sys

_DEFAULTS = {
    "DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    # By default, training would wait four minutes for a server that has died.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # By default torch's idle threads spin for so long that one other busy program on a small
    # machine slows training several times over.
    "GOMP_SPINCOUNT": "10000",
}


def prepare_process() -> None:
    """Set the environment variables and the import path that every command needs."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    _keep_loopback_off_proxies()
    _import_nothing_from_a_run()


def _keep_loopback_off_proxies() -> None:
    """Our own servers are on loopback, which a proxy cannot reach."""
    names = [f"{scheme}_proxy" for scheme in ("http", "https", "all")]
    if not any(os.environ.get(name) or os.environ.get(name.upper()) for name in names):
        return
    spared = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if spared.strip() != "*":
        hosts = dict.fromkeys([*filter(None, spared.split(",")), "127.0.0.1", "localhost", "::1"])
        os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(hosts)))


def _import_nothing_from_a_run() -> None:
    """`python -m` would import from the current folder, which may be someone else's run."""
    if not {"manifest.json", ".coevo-export"} & set(os.listdir()):  # noqa: PTH208
        return
    path = sys.path.copy()
    sys.path[:] = [entry for entry in path if entry not in ("", os.getcwd())]  # noqa: PTH109
    from pathlib import Path

    from coevo.core.naming import is_stored

    if is_stored(Path.cwd()):
        # For the processes that a command starts.
        os.environ["PYTHONSAFEPATH"] = "1"
    else:
        sys.path[:] = path


# On import, because the libraries read their switches when they are first imported.
prepare_process()
