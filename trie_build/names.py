"""Every string that stands for an entity, and the tables from a string to its entities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genel.kb.names import WORD_MARK, Kind
from genel.kb.titles import base_name, fold, unqualified
from trie_build.columns import distinct, map_text, mask, starts_of
from trie_build.entities import Entities
from trie_build.sources import Sources

_PER_WORD = 6
_WORDS = {
    Kind.FIRST_WORD: r"^(?:The |[A-Z.]{2,4} )?(?P<word>\p{Lu}[^ ,]+) [^ (]",  # as in `Target Corporation`, `FC Porto B`
    Kind.LAST_WORD: r"^\p{Lu}[^ ,]* (?:[^ ,(]+ )?(?P<word>\p{Lu}[^ ,]+)(?: \(|$)",  # mostly surnames
}


@dataclass(frozen=True)
class Names:
    """Pairs of a string and an entity. The first pairs are the entities' titles, in order."""

    strings: pa.Array
    string: np.ndarray  # [pairs]
    entity: np.ndarray  # [pairs]
    kind: np.ndarray  # [pairs]


def collect_names(sources: Sources, entities: Entities) -> tuple[Names, Names]:
    """The names for the trie, and those with the stems of titles, for loose matching."""
    numbers = np.arange(len(entities.titles), dtype=np.int32)
    qualified = mask(pc.match_substring_regex(entities.titles, r"\)$|, "))
    parts = {
        Kind.TITLE: (entities.titles, numbers),
        Kind.REDIRECT: (entities.redirects, entities.of_redirect),
        Kind.LABEL: (sources.labels, entities.of_item),
        Kind.ALIAS: (sources.aliases, entities.of_item[sources.alias_items]),
        Kind.BASE: (map_text(base_name, entities.titles.filter(qualified)), numbers[qualified]),
    }
    text = pa.concat_arrays([text for text, _ in parts.values()])
    entity = np.concatenate([entity for _, entity in parts.values()])
    kind = np.concatenate([np.full(len(text), kind, np.uint8) for kind, (text, _) in parts.items()])
    usable = (entity >= 0) & (pc.binary_length(text).to_numpy() > 0)
    strings, string = distinct(text.filter(usable))
    entity, kind = entity[usable], kind[usable]
    written = int((kind != Kind.BASE).sum())  # the base names come last, among the pairs and among the strings
    return (
        Names(strings[: string[:written].max() + 1], string[:written], entity[:written], kind[:written]),
        Names(strings, string, entity, kind),
    )


def folded(names: Names, titles: pa.Array) -> Names:
    """The names' forms, and those of the words that the best-known titles start or end with."""
    forms, string, entity, kind = [map_text(fold, names.strings)], [names.string], [names.entity], [names.kind]
    for place, pattern in _WORDS.items():
        found = pc.extract_regex(titles, pattern)
        owners = np.flatnonzero(mask(found.is_valid())).astype(np.int32)
        words, word = distinct(found.drop_null().field("word"))
        best = pd.Series(word).groupby(word).cumcount().to_numpy() < _PER_WORD
        string.append(word[best] + sum(map(len, forms)))
        forms.append(map_text(lambda word: WORD_MARK + fold(word), words))
        entity.append(owners[best])
        kind.append(np.full(best.sum(), place, np.uint8))
    return Names(pa.concat_arrays(forms), *map(np.concatenate, (string, entity, kind)))


def forms_of(title: str, aliases: Sequence[str]) -> dict[str, int]:
    """What `collect_names` and `folded` make of one entity."""
    pairs = [(fold(title), Kind.TITLE), (fold(unqualified(title)), Kind.LABEL)]
    pairs += [(fold(alias), Kind.ALIAS) for alias in aliases]
    pairs += [(fold(base_name(title)), Kind.BASE)] if base_name(title) != title else []
    for place, pattern in _WORDS.items():
        if found := pc.extract_regex(title, pattern).as_py():
            pairs.append((WORD_MARK + fold(found["word"]), place))
    forms: dict[str, int] = {}
    for form, kind in pairs:
        forms[form] = forms.get(form, 0) | int(kind)
    return forms


def entity_arrays(table: str, names: Names, row_of_string: np.ndarray) -> dict[str, np.ndarray]:
    """Each row's entities in order, with the kinds of name that lead to each."""
    pairs = row_of_string[names.string].astype(np.int64) << 32 | names.entity
    order = np.argsort(pairs)
    pairs = pairs[order]
    first = np.flatnonzero(np.diff(pairs, prepend=-1))
    return {
        f"{table}_start": starts_of(np.bincount(pairs[first] >> 32)),
        f"{table}_entity": pairs[first].astype(np.int32),
        f"{table}_kind": np.bitwise_or.reduceat(names.kind[order], first),
    }
