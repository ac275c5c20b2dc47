"""Other KBs than the one that training is given, for the ranker to hold on those too."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import pyarrow as pa
from pyarrow import parquet

from genel.candidates.anchors import ANCHORS_FILE, DESCRIPTIONS_FILE, write_descriptions
from genel.documents import Document
from genel.kb.index import INDEX, KnowledgeBase
from genel.kb.titles import fold, unqualified
from genel.runtime.progress import console
from trie_build.build import build_index
from trie_build.default_kb import write_default_index

_LISTED = 0.7  # of the documents' entities
_ALIASED = 0.5  # of the other names that the documents have for one
_WITH_NAMESAKES = 0.2  # of the names
_QUALIFIED = 0.3  # of the titles that have a qualifier; elsewhere it moves to the description


@dataclass(frozen=True)
class KbMaker:
    kb: KnowledgeBase
    tokenizer: str
    scratch: Path

    def built_in(self, anchors: pa.Table, labels: object) -> KnowledgeBase:
        """What a model with this label set would link to by default."""
        folder = Path(mkdtemp(dir=self.scratch))
        parquet.write_table(anchors, folder / ANCHORS_FILE)
        write_descriptions(anchors, self.kb, folder / DESCRIPTIONS_FILE)
        (folder / "labels.json").write_bytes(json.dumps(labels).encode())
        with console.capture():
            INDEX.open_or_build(folder / "index", lambda files: write_default_index(folder, self.tokenizer, files))
        return KnowledgeBase(folder / "index")

    def own(self, documents: Sequence[Document], random: Random) -> tuple[KnowledgeBase, list[Document]]:
        """A list such as users bring, with plain titles that the priors do not know, and the documents with its ids."""
        kb, folder = self.kb, Path(mkdtemp(dir=self.scratch))
        entries = [
            {
                "id": _id(entity),
                "title": kb.title(entity) if random.random() < _QUALIFIED else unqualified(kb.title(entity)),
                "aliases": aliases,
                "description": _description(kb, entity),
            }
            for entity, aliases in _choose_entities(kb, documents, random).items()
        ]
        (folder / "entities.json").write_bytes(json.dumps(random.sample(entries, len(entries))).encode())
        with console.capture():
            build_index(folder / "entities.json", folder / "index", self.tokenizer)
        return KnowledgeBase(folder / "index"), [
            replace(each, mentions=tuple(replace(m, title=_id(kb.entity(str(m.title)))) for m in each.mentions))
            for each in documents
        ]


def _choose_entities(kb: KnowledgeBase, documents: Sequence[Document], random: Random) -> dict[int, list[str]]:
    """Most of the documents' entities, a few of their namesakes and as many others, each with its aliases."""
    names: dict[int | None, dict[str, None]] = defaultdict(dict)
    for document in documents:
        for mention in document.mentions:
            names[kb.entity(str(mention.title))][document.surface(mention)] = None
    chosen = {
        entity: [name for name in own if random.random() < _ALIASED and name != unqualified(kb.title(entity))]
        for entity, own in names.items()
        if entity is not None and random.random() < _LISTED
    }
    for name in (name for own in names.values() for name in own if random.random() < _WITH_NAMESAKES):
        others = [each for each in islice(kb.entities_of_form(fold(name)), 10) if each not in names]
        telling = [each for each in others if _description(kb, each) and not kb.is_list(each)]
        chosen |= {each: [] for each in random.sample(telling, min(len(telling), random.randint(1, 2)))}
    return {each: [] for each in random.choices(range(kb.built), k=len(names)) if each not in names} | chosen or {0: []}


def _id(entity: int | None) -> str:
    return f"own-{entity}"


def _description(kb: KnowledgeBase, entity: int) -> str:
    title = kb.title(entity)
    return kb.description(entity) or title.removeprefix(unqualified(title)).strip(" ()")
