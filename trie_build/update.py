"""Adds and removes entities without a rebuild. Readers keep the index that they opened."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from genel.errors import GenelError
from genel.kb.changes import Addition
from genel.kb.index import INDEX, KnowledgeBase
from genel.kb.titles import spellings
from genel.kb.vocabulary import Vocabulary
from trie_build.names import forms_of
from trie_build.own import Entry

MAX_CHANGES = 100_000
_REWRITTEN = ("changes.json", "hidden_nodes.npy")


def update_index(folder: Path, add: Sequence[Entry] = (), remove: Sequence[str] = ()) -> int:
    """Remove the entities with these titles, URLs or ids, and then add those of `add`: all of it, or none.

    Returns how many of `add` are new. The others say more about an entity that the index has, or bring one back.
    """
    INDEX.open(folder)
    with INDEX.locked(folder):
        kb = KnowledgeBase(folder)
        gone = {_known(kb, reference) for reference in remove}
        removed = {entity for entity in kb.hidden | gone if entity < kb.built}
        added = {each.title: each for each in kb.changes.added if each.entity not in gone}
        if len(added) + len(add) + len(removed) > MAX_CHANGES:
            raise GenelError(f"{folder}: would hold over {MAX_CHANGES:,} changes; rebuild it with `genel build-kb`")
        if add:
            vocabulary = Vocabulary.of_backbone(kb.manifest["tokenizer"]["name"])
            kb.check_tokenizer(vocabulary.fingerprint, kb.manifest["tokenizer"]["name"])
            for entry, tokens in zip(add, vocabulary.encode_names(entry.title for entry in add)):
                _check_references(kb, entry, gone)
                added[entry.title] = _addition(kb, entry, [*tokens, vocabulary.eos], added.get(entry.title))
                removed.discard(added[entry.title].entity)
        numbers = iter(range(kb.built, kb.built + len(added)))
        additions = [each if each.entity < kb.built else replace(each, entity=next(numbers)) for each in added.values()]
        with INDEX.writing(folder, dict(kb.manifest)) as files:
            for name in kb.manifest["files"].keys() - _REWRITTEN:
                try:
                    os.link(kb.files / name, files / name)
                except OSError:  # not every file system has links
                    shutil.copyfile(kb.files / name, files / name)
            changes = {"added": list(map(asdict, additions)), "removed": sorted(removed)}
            (files / _REWRITTEN[0]).write_bytes(json.dumps(changes).encode())
            np.save(files / _REWRITTEN[1], kb.nodes_only_of(removed))
    return sum(added[entry.title].entity >= kb.built and entry.title not in kb.changes.titles for entry in add)


def _known(kb: KnowledgeBase, reference: str) -> int:
    titled, referred = kb.entity(reference), kb.referred_to(reference)
    if titled is None:
        raise GenelError(f"{kb.folder}: has no entity with the title, URL or id {reference!r}")
    if referred not in (None, titled):
        raise GenelError(f"{reference!r} is one entity's title and another's id; give the URL of the one to remove")
    return titled


def _check_references(kb: KnowledgeBase, entry: Entry, gone: set[int]) -> None:
    for reference in filter(None, (entry.id, entry.url)):
        owner = kb.referred_to(reference)
        if owner is not None and owner not in gone and kb.title(owner) != entry.title:
            raise GenelError(f"{reference!r} already belongs to {kb.title(owner)!r}; to replace that, --remove it too")
    namesake = kb.entity(entry.title)
    if namesake is None or namesake in gone or kb.title(namesake) != entry.title:
        return
    if _differs(kb, entry, namesake):
        cure = f"tell them apart, as in {entry.title + ' (company)'!r}, or --remove the other"
        raise GenelError(f"another entity already has the title {entry.title!r}; {cure}")


def _differs(kb: KnowledgeBase, entry: Entry, entity: int) -> bool:
    """Whether the entry's id, or failing that its URL, shows it to be another thing than its namesake."""
    if (id := kb.id(entity)) is not None:
        return id != entry.id
    return bool(entry.url) and entry.url != kb.url(entity) and entry.title not in spellings(entry.url)


def _addition(kb: KnowledgeBase, entry: Entry, tokens: list[int], earlier: Addition | None) -> Addition:
    """An entry for an entity that the index has, or had, leaves it whatever the entry does not give."""
    built = kb.built_with_title(entry.title)
    entity = kb.built if built is None or _differs(kb, entry, built) else built
    earlier = earlier or Addition(entity, entry.title, "", "", "", [], tokens, {})
    aliases = list(dict.fromkeys(earlier.aliases + entry.aliases))
    given = {key: value for key in ("id", "url", "description") if (value := getattr(entry, key))}
    return replace(earlier, **given, aliases=aliases, forms=forms_of(entry.title, aliases))
