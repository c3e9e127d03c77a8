"""Pushing an export to the Hugging Face Hub."""

from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path

from pydantic import Field, field_validator

from coevo.core import Settings, UserError


class HubSettings(Settings):
    """The token is the one from `hf auth login` or `HF_TOKEN`. It is never a setting."""

    repo: str | None = Field(default=None, coerce_numbers_to_str=True)
    """If set, a completed run is exported and pushed to this repository."""
    private: bool = True
    endpoint: str | None = Field(default=None, pattern=r"^https?://[^@\s]+$")
    """Another Hub; by default `HF_ENDPOINT`, or the public one."""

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
    api = HfApi(endpoint=hub.endpoint)
    try:
        try:
            url = api.create_repo(hub.repo, private=hub.private)
        except HfHubHTTPError as error:
            # A token for one repository may write to it, yet not create one.
            if error.response.status_code not in (HTTPStatus.CONFLICT, HTTPStatus.FORBIDDEN):
                raise
            url = api.create_repo(hub.repo, private=hub.private, exist_ok=True)
            if hub.private and not api.model_info(url.repo_id).private:
                raise UserError(
                    "it exists and is public; add hub.private=false if so meant"
                ) from None
        added = [CommitOperationAdd(file.relative_to(folder).as_posix(), file) for file in files]
        api.create_commit(url.repo_id, added, commit_message="Add adapters trained with coevo")
    # Several HTTP and storage libraries are at work here, with no common kind of error.
    except Exception as error:
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        raise UserError(f"hub.repo: cannot push to {hub.repo}: {cause}") from error
    return str(url)
