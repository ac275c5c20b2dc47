"""The features by which the ranker judges each candidate.

A group of features is one function from `Pairs` to named columns. A stored ranker names the columns that it reads.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from genel.ranking.features import coherence, generator, kb, lists, matching, passage, priors, retired
from genel.ranking.features.pairs import Columns, Pairs

GROUPS: dict[str, Callable[[Pairs], Columns]] = {
    group.__name__: group
    for module in (generator, matching, kb, priors, coherence, passage, lists)
    for group in module.GROUPS
}
RETIRED = {group.__name__: group for group in retired.GROUPS}


@dataclass(frozen=True)
class Features:
    """A row for each candidate of each mention, mention by mention."""

    groups: dict[str, str]  # of each column, by its name
    values: np.ndarray  # [rows, columns]
    entity: np.ndarray  # [rows]
    sizes: np.ndarray  # [mentions]; how many rows each has
    limited: np.ndarray  # [mentions]; whether it came with a list of candidates

    @classmethod
    def of(cls, pairs: Pairs, wanted: Collection[str] = ()) -> Self:
        """The retired groups are computed too if the others lack a `wanted` column."""
        by_group = {group: function(pairs) for group, function in GROUPS.items()}
        if set(wanted).difference(*by_group.values()):
            by_group |= {group: function(pairs) for group, function in RETIRED.items()}
        groups = {name: group for group, columns in by_group.items() for name in columns}
        values = np.array([column for columns in by_group.values() for column in columns.values()], np.float32).T
        limited = np.array([each.candidates.limited for each in pairs.searches], bool)
        return cls(groups, values, pairs.entity, pairs.sizes, limited).take(pairs.search_of_mention)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        names = ("values", "entity", "sizes", "limited")
        return cls(parts[0].groups, *(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def take(self, mentions: np.ndarray) -> Self:
        sizes, ends = self.sizes[mentions], self.sizes.cumsum()[mentions]
        rows = np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)
        return type(self)(self.groups, self.values[rows], self.entity[rows], sizes, self.limited[mentions])

    def select(self, names: Sequence[str]) -> np.ndarray:
        """[rows, names]"""
        return self.values[:, list(map(list(self.groups).index, names))]
