"""The evaluation sets, and the variants of them that test robustness."""

import json
from itertools import repeat
from pathlib import Path
from random import Random

from genel import Document
from genel.formats import jsonl, read_documents
from genel.training.augment.noise import rewrite, typo

DEVELOPMENT = ("testa", "msnbc", "wned-wiki", "cweb", "shadowlinks", "queries")


def load_sets(data: Path, held_back: bool) -> dict[str, list[Document]]:
    """The development sets; with `held_back`, those that are for reporting only as well."""
    sets = {}
    for split in ("testa", "testb")[: 1 + held_back]:
        listed = _read(data / "aida" / f"{split}-candidates.jsonl")
        sets[split] = [document.limited_to(repeat(None)) for document in listed]
        sets[f"{split}, candidates"] = listed
        sets[f"{split}, pooled candidates"] = _pooled(listed)
    for name in DEVELOPMENT[1:] + ("reddit-posts", "rss500") * held_back:
        sets[name] = _read(data / "other" / f"{name}.jsonl")
    sets["msnbc, GENRE's candidates"] = list(read_documents(data / "other" / "msnbc-kilt.jsonl"))
    random = Random(0)
    sets["testa, lower case"] = [rewrite(d, lambda name, title: (name.lower(), title)) for d in sets["testa"]]
    sets["testa, typos"] = [rewrite(d, lambda name, title: (typo(name, random), title)) for d in sets["testa"]]
    return sets


def _pooled(documents: list[Document]) -> list[Document]:
    """One list for each name, as a table would have: what any of its mentions lists, in any letter case."""
    table: dict[str, set[str]] = {}
    for document in documents:
        for mention in document.mentions:
            table.setdefault(document.surface(mention).lower(), set()).update(mention.candidates or ())
    return [d.limited_to(tuple(sorted(table[d.surface(m).lower()])) for m in d.mentions) for d in documents]


def _read(path: Path) -> list[Document]:
    """genel refuses a span that ends past its text, and wned-wiki has one. Here it is cut short, and scored."""
    records = list(map(json.loads, path.read_bytes().splitlines()))
    for record in records:
        for mention in record["mentions"]:
            mention["end"] = min(mention["end"], len(record["text"]))
    return [jsonl.parse(record, number) for number, record in enumerate(records)]
