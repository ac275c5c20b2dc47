"""A generative entity linker."""

from genel.documents import Alternative, Document, Link, LinkedDocument, Mention
from genel.errors import GenelError

# Importing torch takes a second, which `genel --help` and the readers should not pay.
lazy from genel.linker import Linker
lazy from genel.senses.judge import SenseJudge
lazy from genel.tagging.tagger import Tagger

__version__ = "0.7.2"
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
