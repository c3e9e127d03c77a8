"""Pushing an export to the Hugging Face Hub."""

import os
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, field_validator

from coevo.core import Settings, UserError
from coevo.core.redacting import without_credentials
from coevo.export.marker import CARD, MARKER

if TYPE_CHECKING:
    from huggingface_hub import ModelInfo

_PUBLIC_HUB = "https://huggingface.co"


class HubSettings(Settings):
    """The token is never a setting. One from `hf auth login` or `HF_TOKEN` goes only to its Hub."""

    repo: str | None = Field(default=None, coerce_numbers_to_str=True)
    """If set, a completed run is exported and pushed to this repository."""
    private: bool = True
    """Whether the repository must be private. A new one is created so."""
    endpoint: str | None = Field(default=None, pattern=r"^https?://[^@\s]+$")
    """Another Hub; by default `HF_ENDPOINT`, or the public one."""
    key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The variable that holds the token for `endpoint`. Without it, another Hub gets none."""

    @field_validator("repo")
    @classmethod
    def _is_a_name(cls, repo: str | None) -> str | None:
        if repo is not None:
            from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

            validate_repo_id(repo)
        return repo


def push(folder: Path, files: Sequence[Path], hub: HubSettings) -> str:
    """Upload just those files in one commit, and return the repository's address."""
    from huggingface_hub import CommitOperationAdd, HfApi
    from huggingface_hub.errors import HfHubHTTPError

    assert hub.repo
    token, names = _token(hub), [file.relative_to(folder).as_posix() for file in files]
    api = HfApi(endpoint=hub.endpoint, token=token)
    try:
        try:
            url = api.create_repo(hub.repo, private=hub.private)
        except HfHubHTTPError as error:
            # A token for one repository may write to it, yet not create one.
            if error.response.status_code not in (HTTPStatus.CONFLICT, HTTPStatus.FORBIDDEN):
                raise
            url = api.create_repo(hub.repo, private=hub.private, exist_ok=True)
            there = api.model_info(url.repo_id)
            if hub.private and not there.private:
                raise UserError(
                    "it exists and is public; add hub.private=false if so meant"
                ) from None
            names = _beside(there, names)
        added = [CommitOperationAdd(name, folder / name) for name in names]
        api.create_commit(url.repo_id, added, commit_message="Add adapters trained with coevo")
    # Several HTTP and storage libraries are at work here, with no common kind of error.
    except Exception as error:
        cause = without_credentials(" ".join(str(error).split()))[:400] or type(error).__name__
        if token is False:
            cause += "\nThat Hub was sent no token. If it needs one, add hub.key_env=VARIABLE"
        raise UserError(f"hub.repo: cannot push to {hub.repo}: {cause}") from error
    return str(url)


def _token(hub: HubSettings) -> str | Literal[False] | None:
    """None is the user's login, and False is no token."""
    if hub.key_env:
        if not (token := os.environ.get(hub.key_env, "").strip()):
            raise UserError(f"hub.key_env: {hub.key_env} is not set")
        return token
    own = os.environ.get("HF_ENDPOINT") or _PUBLIC_HUB
    return None if (hub.endpoint or own).rstrip("/") == own.rstrip("/") else False


def _beside(repository: "ModelInfo", names: Sequence[str]) -> list[str]:
    """What may be pushed to a repository that exists. Our card's tag marks one as ours."""
    if "coevo" in (repository.tags or ()):
        return list(names)
    there = {file.rfilename for file in repository.siblings or ()}
    if MARKER not in there and (taken := sorted(there.intersection(names) - {CARD})):
        raise UserError(f"it has a {taken[0]} that coevo did not push; name another repository")
    # Its owner's card stays, so the marker must say whose the other files are.
    return [MARKER if name == CARD and CARD in there else name for name in names]
