"""Checking the trackers' servers that the user names."""

import os

import httpx

from coevo.core import UserError

MLFLOW_URI = "MLFLOW_TRACKING_URI"
PREFECT_URL = "PREFECT_API_URL"


def is_http(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def check_experiment(name: str) -> None:
    if os.environ.get(MLFLOW_URI, "").startswith("databricks") and not name.startswith("/"):
        raise UserError(
            "tracking.experiment: Databricks needs a path in the workspace; add "
            f"tracking.experiment=/Users/YOUR_LOGIN/{name}, or set MLFLOW_EXPERIMENT_NAME"
        )


def check_prefect_server() -> None:
    """Its client would retry a dead address for a minute, and only after the model has loaded."""
    if not (address := os.environ.get(PREFECT_URL)):
        return
    # Prefect writes the address to the log.
    if not is_http(address) or {"@", "?"} & set(address):
        raise UserError(
            f"{PREFECT_URL} must look like http://127.0.0.1:4200/api; "
            "a password belongs in PREFECT_API_AUTH_STRING"
        )
    try:
        # Any answer will do, and nothing is sent: certificates and credentials are the client's.
        httpx.get(f"{address}/health", timeout=10, verify=False)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(
            f"{PREFECT_URL}: no server answers there ({error}); start it, or unset the variable"
        ) from error
