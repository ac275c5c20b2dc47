"""The labelled documents that training starts from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats import read_documents
from genel.kb.index import KnowledgeBase
from genel.training.recipe import Recipe


@dataclass(frozen=True)
class Gold:
    """Every mention here has the final title of an entity of the KB."""

    training: list[Document]
    held_out: list[Document]
    outside: Counter[str]  # labels that lead to no entity


def read_gold(path: Path, kb: KnowledgeBase, recipe: Recipe, split: str | None = None) -> Gold:
    documents = []
    outside: Counter[str] = Counter()
    for document in read_documents(path, split=split):
        mentions = []
        for mention in document.mentions:
            if mention.title is None:
                continue
            if (entity := kb.entity(mention.title)) is None:
                outside[mention.title] += 1
            else:
                mentions.append(Mention(mention.start, mention.end, kb.title(entity)))
        if mentions:
            documents.append(replace(document, mentions=tuple(mentions), rows=()))
    if len(documents) < 2:
        raise GenelError(
            f"{path}: training needs two documents with a gold entity of the KB, and found {len(documents)} "
            f"({outside.total()} labels lie outside {kb.folder})"
        )
    return Gold(*recipe.split(documents), outside)


def count_labels(documents: Iterable[Document]) -> dict[str, dict[str, int]]:
    """For each title, how many documents mention it under each name."""
    labels: dict[str, Counter[str]] = {}
    for document in documents:
        for title, name in sorted({(str(m.title), document.surface(m)) for m in document.mentions}):
            labels.setdefault(title, Counter())[name] += 1
    return {title: dict(names) for title, names in sorted(labels.items())}
