"""The trie of names as flat arrays, so that a step of the search is a gather."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Trie:
    """Nodes are numbered level by level from the root, 0. Every name ends in a leaf whose token is `</s>`.

    Names are numbered in the order of their tokens, so those below a node are a range, which starts at the node's
    `first_name` and ends where its next sibling's starts, or with its parent's.
    """

    first_child: np.ndarray  # [nodes + 1]; node n's children are first_child[n] to first_child[n + 1]
    token: np.ndarray  # [nodes]; on the edge into the node
    first_name: np.ndarray  # [nodes]
    names: int

    def nodes_only_of(self, names: np.ndarray) -> np.ndarray:
        """The highest nodes, the root apart, that lead to nothing but `names`, which are sorted."""
        found = [np.empty(0, np.int64)]
        pending = [(0, self.names)]
        while pending:
            node, end = pending.pop()
            children = np.arange(self.first_child[node], self.first_child[node + 1])
            bounds = np.concat([self.first_name[children], [end]])
            among = np.diff(np.searchsorted(names, bounds))
            found.append(children[among == np.diff(bounds)])
            mixed = (among > 0) & (among < np.diff(bounds))
            pending += zip(children[mixed], bounds[1:][mixed])
        return np.concatenate(found)
