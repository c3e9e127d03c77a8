"""Parts that are installed only on request."""

from importlib.util import find_spec

from coevo.core.errors import UserError


def need_extra(what: str, extra: str) -> None:
    """Refuse `what` unless an extra is installed. Each is named for the package that it brings."""
    if find_spec(extra) is None:
        raise UserError(
            f"{what} needs the extra {extra}: in coevo's folder, pip install '.[{extra}]'"
        )
