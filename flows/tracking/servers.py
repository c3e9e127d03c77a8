"""Checking that a Prefect server which the user names is there."""

import os
import socket
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from coevo.core import UserError

MLFLOW_URI = "MLFLOW_TRACKING_URI"
PREFECT_URL = "PREFECT_API_URL"


def is_http(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def check_prefect_server() -> None:
    """Its client would retry a dead address for a minute, and only after the model has loaded."""
    if not (address := os.environ.get(PREFECT_URL)):
        return
    # Prefect writes the address to the log.
    if not is_http(address) or "@" in address:
        raise UserError(
            f"{PREFECT_URL} must look like http://127.0.0.1:4200/api; "
            "a password belongs in PREFECT_API_AUTH_STRING"
        )
    try:
        url = urlsplit(address)
        # Only the connection is tried: proxies, certificates and credentials are the client's.
        if url.scheme not in getproxies() or proxy_bypass(url.hostname or ""):
            port = url.port or (443 if url.scheme == "https" else 80)
            socket.create_connection((url.hostname, port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UserError(
            f"{PREFECT_URL}: no server answers there ({error}); start it, or unset the variable"
        ) from error
