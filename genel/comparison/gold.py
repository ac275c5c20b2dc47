"""The gold mentions on which every system is scored, and the slices that they fall into."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from genel.documents import Document, Mention
from genel.evaluation.scores import Meaning, gold_meaning
from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold

HEAD = 0.01  # the most popular share of the KB


@dataclass(frozen=True)
class Gold:
    """Every list is [mentions with a gold label]."""

    places: list[int]  # among all the mentions
    documents: list[Document]
    mentions: list[Mention]
    document_numbers: np.ndarray
    entities: list[Meaning]
    slices: dict[str, np.ndarray]


def find_gold(documents: Sequence[Document], kb: KnowledgeBase, trained: Container[int]) -> Gold:
    every = [(number, document, mention) for number, document in enumerate(documents) for mention in document.mentions]
    places = [place for place, (*_, mention) in enumerate(every) if mention.title]
    numbers, owners, mentions = map(list, zip(*map(every.__getitem__, places)))
    golds = [gold_meaning(mention, kb) for mention in mentions]
    surfaces = list(map(Document.surface, owners, mentions))
    contrasts = {
        ("seen", "unseen"): [gold in trained for gold in golds],
        ("head", "tail"): [isinstance(gold, int) and kb.prominence[gold] >= -math.log(HEAD) for gold in golds],
        ("is the title", "is not the title"): [
            fold(surface) == fold(kb.title(gold) if isinstance(gold, int) else str(gold))
            for surface, gold in zip(surfaces, golds)
        ],
        ("ambiguous", "unambiguous"): [len(kb.entities_of_form(fold(surface))) > 1 for surface in surfaces],
    }
    slices = {}
    for (inside, outside), flags in contrasts.items():
        slices[inside], slices[outside] = np.array(flags), ~np.array(flags)
    return Gold(places, owners, mentions, np.unique(numbers, return_inverse=True)[1], golds, slices)
