"""A generative entity linker."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from genel.documents import Alternative, Document, Link, LinkedDocument, Mention
from genel.errors import GenelError

if TYPE_CHECKING:
    from genel.linker import Linker
    from genel.senses.judge import SenseJudge
    from genel.tagging.tagger import Tagger

__version__ = "0.5.0"
__all__ = [
    "Alternative",
    "Document",
    "GenelError",
    "Link",
    "LinkedDocument",
    "Linker",
    "Mention",
    "SenseJudge",
    "Tagger",
]
_LAZY = {"Linker": "linker", "Tagger": "tagging.tagger", "SenseJudge": "senses.judge"}


def __getattr__(name: str) -> Any:
    # Importing torch takes a second, which `genel --help` and the readers should not pay.
    if name in _LAZY:
        return getattr(import_module(f"genel.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'genel' has no attribute {name!r}")
