"""The servers that this user's coevo is running on this machine, and their passwords.

An address cannot tell them from others, since a port on loopback may be a tunnel or another
user's. So whoever starts a server keeps a private file for it, which is locked while it runs.
"""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from coevo.core import UserError
from coevo.runs.trust import state_folder

HOST = "127.0.0.1"


def password_file(port: int) -> Path:
    """It is named for the host, since several machines may share a home folder."""
    return state_folder() / "servers" / f"{socket.gethostname()}-{port}"


@contextmanager
def registered(port: int, password: str = "") -> Iterator[None]:
    """Register the server on this port as ours. Enter it only while holding the port."""
    path = password_file(port)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A server that was killed leaves its file behind.
        path.unlink(missing_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise UserError(f"cannot write {path} ({error.strerror}); set XDG_STATE_HOME") from error
    with os.fdopen(descriptor, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(password, file=file, flush=True)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def password_of(address: str) -> str | None:
    """The password of the server at this address, or None unless it is one of ours."""
    with suppress(OSError, ValueError):
        url = urlsplit(address)
        if url.scheme == "http" and url.hostname in (HOST, "localhost") and url.port:
            with password_file(url.port).open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return file.read().removesuffix("\n")
    return None


def is_own(address: str) -> bool:
    return password_of(address) is not None


def login_advice(address: str) -> str:
    return f"Its password is the whole line in {password_file(urlsplit(address).port or 0)}"


def with_numeric_host(address: str) -> str:
    """The address with 127.0.0.1 as host. `localhost` may lead to ::1, where anyone can listen."""
    return urlsplit(address)._replace(netloc=f"{HOST}:{urlsplit(address).port}").geturl()
