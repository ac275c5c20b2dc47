"""Models and indexes in Hugging Face repositories."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from genel.errors import GenelError, first_line
from genel.storage.store import Store

PREFIX = "hf://"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def locate(source: str | Path, store: Store) -> Path:
    """The folder itself, or the downloaded copy of `hf://OWNER/NAME`. A mistyped path never goes to the network."""
    if (repository := repository_of(source)) is None:
        return Path(source).absolute()
    from huggingface_hub import snapshot_download

    with explaining(f"cannot download {repository}: check the name, your token, the network and any proxy"):
        return Path(snapshot_download(repository, allow_patterns=store.patterns))


def upload(folder: Path, repository: str, store: Store) -> None:
    """In one commit, which also deletes the files of an earlier upload. A new repository is private."""
    from huggingface_hub import HfApi

    own = [store.manifest_path(folder).name, f"{store.open(folder)[1].name}/*"]
    api = HfApi()
    with explaining(f"cannot upload to {repository}: run `hf auth login`, and check the network and any proxy"):
        api.create_repo(repository, private=True, exist_ok=True)
        api.upload_folder(repo_id=repository, folder_path=folder, allow_patterns=own, delete_patterns=store.patterns)


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """For a call that reaches the Hub, whose errors come from several libraries and have no base class in common."""
    try:
        yield
    except Exception as error:
        raise GenelError(f"{failure} ({first_line(error)})") from error


def repository_of(source: str | Path) -> str | None:
    """`Path` keeps only one of the two slashes."""
    name = str(source).removeprefix(PREFIX).removeprefix(PREFIX[:-1])
    if name == str(source):
        return None
    if not _REPOSITORY.fullmatch(name):
        raise GenelError(f"{source}: a repository is written {PREFIX}OWNER/NAME")
    return name
