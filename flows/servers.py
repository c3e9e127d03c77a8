"""Checking that a tracking server which the user names is there."""

import os
import socket
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from coevo.core import UserError

MLFLOW_URI = "MLFLOW_TRACKING_URI"
PREFECT_URL = "PREFECT_API_URL"


def is_http(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def check_named_servers() -> None:
    """Both clients would retry a dead address for minutes, and only after the model has loaded."""
    for variable in (MLFLOW_URI, PREFECT_URL):
        address = os.environ.get(variable, "")
        if variable == PREFECT_URL and address and not is_http(address):
            raise UserError(f"{variable} must look like http://127.0.0.1:4200/api")
        if is_http(address):
            _check(variable, address)


def _check(variable: str, address: str) -> None:
    try:
        url = urlsplit(address)
        # Only the connection is tried: proxies, certificates and credentials are the client's.
        if url.scheme not in getproxies() or proxy_bypass(url.hostname or ""):
            port = url.port or (443 if url.scheme == "https" else 80)
            socket.create_connection((url.hostname, port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UserError(
            f"{variable}: no server answers there ({error}); start it, or unset the variable"
        ) from error
