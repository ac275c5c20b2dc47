"""What the linker, the tagger and the judge of senses share."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from genel import __version__
from genel.model.saved import SavedModel
from genel.model.store import MODEL
from genel.runtime.threads import limit_threads_after_fork
from genel.storage.hub import repository_of, upload


class Pretrained:
    """Pickles as its arguments, so that another process opens the same files by itself."""

    def __init__(self, arguments: Mapping[str, Any], saved: SavedModel, *more: object) -> None:
        limit_threads_after_fork()
        self.arguments, self.saved = arguments, saved
        settings = {**arguments, "device": None}  # `auto`, `cuda` and `cuda:0` can all be one device
        self.fingerprint = repr((settings, saved.manifest, more, __version__))  # all that the results depend on

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_again, (type(self), self.arguments, self.fingerprint)  # the last lets `datasets` see a change

    def save(self, destination: str | Path) -> None:
        """Copy the model, without any KB, to a folder or to `hf://OWNER/NAME`."""
        if (repository := repository_of(destination)) is None:
            return self.saved.copy_to(Path(destination))
        with TemporaryDirectory() as folder:
            self.saved.copy_to(Path(folder))
            upload(Path(folder), repository, MODEL)

    @staticmethod
    def pinned(source: str | Path | None) -> str | Path | None:
        """The same source from any working folder."""
        return source if not source or repository_of(source) else Path(source).absolute()


def _load_again(kind: Any, arguments: Mapping[str, Any], fingerprint: str) -> Any:
    return kind(arguments)
