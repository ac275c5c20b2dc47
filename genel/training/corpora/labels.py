"""A user's labelled documents, for fine-tuning."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.evaluation.scores import gold_meaning
from genel.formats import read_documents
from genel.kb.index import KnowledgeBase

_MISSING = " (not found)"  # after a mention's words, it makes a title that no KB has
_LARGEST_PART = 0.25  # of the mentions, that one document may hold


@dataclass(frozen=True)
class Labels:
    """Each mention's `title` leads to its entity alone; for NOT_FOUND it leads to none."""

    documents: list[Document]
    outside: Counter[str]  # labels that lead to no entity, and are left out

    def __len__(self) -> int:
        return count_mentions(self.documents)

    def __str__(self) -> str:
        nil = sum(mention.nil for document in self.documents for mention in document.mentions)
        told = f"{len(self):,} labels in {len(self.documents):,} documents, {nil:,} of them NOT_FOUND"
        examples = ", ".join(repr(title) for title, _ in self.outside.most_common(3))
        return told + (examples and f"; left out {self.outside.total():,} outside the KB, such as {examples}")

    def halves(self) -> tuple[list[Document], list[Document]]:
        """With about as many mentions each. Documents with the same text stay together."""
        most, by_text = max(_LARGEST_PART * len(self), 1), dict[str, list[Document]]()
        for part in (part for document in self.documents for part in _parts(document, most)):
            by_text.setdefault(part.text, []).append(part)
        groups = list(by_text.values())
        if max(map(count_mentions, groups)) > 2 * most:
            groups = [[part] for group in groups for part in group]
        halves: tuple[list[Document], list[Document]] = [], []
        lead = 0  # of the first half, in mentions
        for group in groups:
            halves[lead > 0].extend(group)
            lead += count_mentions(group) * (-1 if lead > 0 else 1)
        return halves


def read_labels(path: Path, kb: KnowledgeBase, least: int, split: str | None = None) -> Labels:
    documents, outside = [], Counter[str]()
    for document in read_documents(path, split=split):
        mentions = []
        for mention in document.mentions:
            try:
                entity = gold_meaning(mention, kb)
            except GenelError as error:
                raise GenelError(f"{path}, document {document.id}: {error}") from None
            if isinstance(entity, str):
                outside[str(mention.title)] += 1
            elif entity is not None or mention.nil:
                title = document.surface(mention) + _MISSING if entity is None else kb.reference(entity)
                mentions.append(Mention(mention.start, mention.end, title, type=mention.type, nil=entity is None))
        if mentions:
            documents.append(Document(document.id, document.text, tuple(mentions)))
    labels = Labels(documents, outside)
    if outside.total() > len(labels):
        raise GenelError(f"{path}: has {labels}. Most lie outside {kb.folder}; pass the --kb that they are from")
    if len(labels) < least:
        raise GenelError(f'{path}: has {labels}. Give at least {least}, each a mention with a "title" or a null one')
    return labels


def count_mentions(documents: Sequence[Document]) -> int:
    return sum(len(document.mentions) for document in documents)


def _parts(document: Document, most: float) -> Iterator[Document]:
    """The document, cut in two between its mentions until no part has more than `most`."""
    if len(document.mentions) <= most:
        yield document
        return
    mentions = sorted(document.mentions, key=lambda mention: mention.start)
    before, after = mentions[: len(mentions) // 2], mentions[len(mentions) // 2 :]
    end = max(mention.end for mention in before)
    start = min(end, after[0].start)
    shifted = tuple(replace(each, start=each.start - start, end=each.end - start) for each in after)
    yield from _parts(Document(document.id, document.text[: max(end, after[0].start)], tuple(before)), most)
    yield from _parts(Document(document.id, document.text[start:], shifted), most)
