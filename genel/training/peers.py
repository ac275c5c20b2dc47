"""Groups the KB's entities by the usages whose patterns their titles fit."""

import re
from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from genel.kb.index import KnowledgeBase
from genel.training.families import is_plain
from genel.training.usages import USAGES, Usage

_TITLES_SCANNED = 3_500_000  # the most popular ones
_PERSON = re.compile(r"player|baller|cricketer|coach|manager|\bwho\b")


@dataclass(frozen=True, slots=True)
class Peers:
    usage: Usage
    kind: str  # the noun for them, such as `County`
    rest: str  # what else their titles have in common
    members: list[tuple[str, int]]  # names and entities, the best known first


def find_peers(kb: KnowledgeBase) -> list[tuple[Peers, float]]:
    """Each group with its part of its usage's share, which grows with its size and its fame."""
    entities = range(min(len(kb), _TITLES_SCANNED))
    lines = pa.array((f"{kb.title(e)}|{kb.description(e)[:60]}" for e in entities), pa.string(), size=len(entities))
    found: list[tuple[Peers, float]] = []
    for usage in USAGES:
        groups = _group(usage, lines, kb)
        sizes = [len(peers.members) ** 0.7 * (1 + kb.prominence.item(peers.members[0][1])) for peers in groups]
        total = sum(sizes)
        found += [(peers, usage.share * size / total) for peers, size in zip(groups, sizes)]
    return found


def _group(usage: Usage, lines: pa.Array, kb: KnowledgeBase) -> list[Peers]:
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for pattern in usage.patterns:
        entities = pc.indices_nonzero(pc.match_substring_regex(lines, pattern))
        for entity, parts in zip(entities.to_pylist(), pc.extract_regex(lines.take(entities), pattern).to_pylist()):
            name, kind = parts["name"], parts.get("kind", "")
            if _is_fair(name, kind, entity, usage, kb):
                groups[kind, parts.get("rest", "")][entity] = name
    return [
        Peers(usage, *key, [(name, entity) for entity, name in sorted(members.items())])
        for key, members in groups.items()
        if len(members) >= usage.fewest
    ]


def _is_fair(name: str, kind: str, entity: int, usage: Usage, kb: KnowledgeBase) -> bool:
    """A player is no team, and a word of a phrase keeps its own plain meaning unless its kind is said."""
    if entity in kb.hidden or kb.is_list(entity) or not is_plain(kb.title(entity)):
        return False
    if usage.by_place and _PERSON.search(kb.description(entity)[:40]):
        return False
    owner = kb.entity(name) if usage.common and not kind and "(" not in kb.title(entity) else None
    return owner is None or kb.is_list(owner) or not kb.description(owner)
