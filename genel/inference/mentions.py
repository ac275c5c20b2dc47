"""Which spans of raw text get linked: they are proposed before linking, and chosen after it."""

from collections.abc import Sequence
from dataclasses import replace

from genel.candidates.lookup import Lexicon
from genel.documents import Document, Link
from genel.errors import GenelError
from genel.tagging.tagger import Tagger

KINDS = ("names", "concepts", "all")


class MentionFinder:
    def __init__(self, tagger: Tagger, lexicons: Sequence[Lexicon], find: str) -> None:
        """There is a lexicon for each KB, the first preferred."""
        self.tagger, self.lexicons, self.find = tagger, lexicons, check_find(find)

    def propose(self, documents: Sequence[Document]) -> list[Document]:
        """Raw documents gain mentions, which may overlap, and stay raw. The others pass unchanged."""
        tagged = iter(self.tagger.tag_chunk([document for document in documents if document.raw]))
        return [replace(next(tagged), raw=True) if document.raw else document for document in documents]

    def choose(self, document: Document, links: Sequence[Link]) -> list[Link]:
        """Of the links of a document from `propose`, those that stay, in order."""
        return list(links)


def check_find(find: str) -> str:
    if (kind := str(find).lower()) not in KINDS:
        raise GenelError(f"find must be names, concepts or all, not {find}")
    return kind
