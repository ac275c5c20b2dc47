"""Adds and removes entities without a rebuild. Readers keep the index that they opened."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

import numpy as np

from genel.errors import GenelError
from genel.kb.changes import CHANGES, Addition
from genel.kb.index import INDEX, KnowledgeBase
from genel.kb.titles import fold, spellings, tidy
from genel.kb.vocabulary import Vocabulary
from trie_build.names import forms_of
from trie_build.own import Entry

MAX_CHANGES = 100_000
_REWRITTEN = (CHANGES, "hidden_nodes.npy")


def update_index(folder: Path, add: Sequence[Entry] = (), remove: Sequence[str] = ()) -> int:
    """Remove the entities with these titles, URLs or ids, and then add those of `add`: all of it, or none.

    Returns how many of `add` are new. The others say more about an entity that the index has, or bring one back.
    """
    INDEX.open(folder)
    with INDEX.locked(folder):
        kb = KnowledgeBase(folder)
        gone = {_known(kb, reference) for reference in remove}
        removed = {entity for entity in kb.hidden | gone if entity < kb.built}
        added = {each.entity: each for each in kb.changes.added if each.entity not in gone}
        if len(added) + len(add) + len(removed) > MAX_CHANGES:
            raise GenelError(f"{folder}: would hold over {MAX_CHANGES:,} changes; rebuild it with `genel build-kb`")
        new = []
        titles = Counter(entry.title for entry in add)
        for entry, tokens in zip(add, _title_tokens(kb, add)):
            entity = _described(kb, entry, gone, alone=titles[entry.title] == 1)
            _check_references(kb, entry, entity, gone)
            if entity is None:
                new.append(_extended(Addition(kb.built, entry.title, "", "", "", [], tokens, {}), entry))
            else:
                blank = Addition(entity, kb.title(entity), "", "", "", [], kb.name_tokens(kb.title_name(entity)), {})
                added[entity] = _extended(added.get(entity, blank), entry)
                removed.discard(entity)
        numbers = count(kb.built)
        additions = [
            each if each.entity < kb.built else replace(each, entity=next(numbers)) for each in (*added.values(), *new)
        ]
        with INDEX.writing(folder, dict(kb.manifest)) as files:
            for name in kb.manifest["files"].keys() - _REWRITTEN:
                try:
                    os.link(kb.files / name, files / name)
                except OSError:  # not every file system has links
                    shutil.copyfile(kb.files / name, files / name)
            changes = {"added": list(map(asdict, additions)), "removed": sorted(removed)}
            (files / _REWRITTEN[0]).write_bytes(json.dumps(changes).encode())
            np.save(files / _REWRITTEN[1], kb.nodes_only_of(removed))
    return len(new)


def _title_tokens(kb: KnowledgeBase, entries: Sequence[Entry]) -> list[list[int]]:
    if not entries:
        return []
    vocabulary = Vocabulary.of_backbone(name := kb.manifest["tokenizer"]["name"])
    kb.check_tokenizer(vocabulary.fingerprint, name)
    return [[*tokens, vocabulary.eos] for tokens in vocabulary.encode_names(entry.title for entry in entries)]


def _known(kb: KnowledgeBase, reference: str) -> int:
    """The one entity that `reference` can mean."""
    if (entity := kb.entity(reference)) is None:
        raise GenelError(f"{kb.folder}: has no entity with the title, URL or id {reference!r}")
    referred, title = kb.referred_to(reference), kb.title(entity)
    titled = kb.namesakes(title) if fold(reference) == fold(title) else []
    if len(meant := titled if referred is None else {entity, referred}) > 1:
        choices = ", ".join(repr(kb.id(each) or kb.url(each)) for each in sorted(meant)[:10])
        raise GenelError(f"{reference!r} can mean several entities ({choices}); give the id or URL of one")
    return entity


def _described(kb: KnowledgeBase, entry: Entry, gone: set[int], alone: bool) -> int | None:
    """The entity, present or removed, that has the entry's title and is not shown to be another thing.

    The id tells. For a page that has none the URL does, and failing that, whether the entry is `alone` with its title.
    """
    titled = kb.namesakes(entry.title, removed=True) or kb.namesakes(tidy(entry.title), removed=True)
    ids = {kb.id(entity): entity for entity in titled if entity < kb.built or entity not in gone}
    if entry.id in ids or None not in ids:
        return ids.get(entry.id)
    is_page = kb.title(ids[None]) in spellings(entry.url) if entry.url else alone
    return ids[None] if is_page else None


def _check_references(kb: KnowledgeBase, entry: Entry, entity: int | None, gone: set[int]) -> None:
    for reference in filter(None, (entry.id, entry.url)):
        if (owner := kb.referred_to(reference)) is not None and owner != entity and owner not in gone:
            raise GenelError(f"{reference!r} already belongs to {kb.title(owner)!r}; to replace that, --remove it too")


def _extended(earlier: Addition, entry: Entry) -> Addition:
    """Whatever the entry does not give stays."""
    aliases = list(dict.fromkeys(earlier.aliases + entry.aliases))
    given = {key: value for key in ("id", "url", "description") if (value := getattr(entry, key))}
    return replace(earlier, **given, aliases=aliases, forms=forms_of(earlier.title, aliases))
