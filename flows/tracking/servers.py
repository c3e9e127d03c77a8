"""Checking the trackers' servers that the user names."""

import os

import httpx

from coevo.core import UserError

MLFLOW_URI = "MLFLOW_TRACKING_URI"
PREFECT_URL, PREFECT_PASSWORD = "PREFECT_API_URL", "PREFECT_API_AUTH_STRING"


def is_http(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def check_experiment(name: str) -> None:
    if os.environ.get(MLFLOW_URI, "").startswith("databricks") and not name.startswith("/"):
        raise UserError(
            "tracking.experiment: Databricks needs a path in the workspace; add "
            f"tracking.experiment=/Users/YOUR_LOGIN/{name}, or set MLFLOW_EXPERIMENT_NAME"
        )


def check_prefect_server() -> None:
    """Fail early, since Prefect's client would retry a dead address for a minute."""
    if not (address := os.environ.get(PREFECT_URL)):
        return
    # Prefect writes the address to the log.
    if not is_http(address) or {"@", "?"} & set(address):
        raise UserError(
            f"{PREFECT_URL} must look like http://127.0.0.1:4200/api; "
            f"a password belongs in {PREFECT_PASSWORD}"
        )
    try:
        # Any answer will do, and nothing is sent: certificates and credentials are the client's.
        httpx.get(f"{address}/health", timeout=10, verify=False)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(
            f"{PREFECT_URL}: no server answers there ({error}); start it, or unset the variable"
        ) from error


def check_prefect_password() -> None:
    """Refuse to deploy to a server with no password: whoever reaches it could run code here."""
    if not (address := os.environ.get(PREFECT_URL)):
        return
    try:
        # A read-only request without credentials. Only an open server answers it with a number.
        answer = httpx.post(f"{address.rstrip('/')}/flows/count", json={}, timeout=10, verify=False)
    except httpx.HTTPError as error:
        raise UserError(f"{PREFECT_URL}: the server does not answer ({error})") from error
    if answer.is_server_error:
        raise UserError(f"{PREFECT_URL}: the server fails with {answer.status_code}; try again")
    if answer.is_success and answer.text.strip().isdigit():
        raise UserError(
            f"{PREFECT_URL}: that server has no password, so whoever reaches it could run code as "
            "you. Start it with PREFECT_SERVER_API_AUTH_STRING, and set "
            f"{PREFECT_PASSWORD} to the same here; or unset {PREFECT_URL}. "
            "If only you can reach it, add --allow-no-password"
        )
