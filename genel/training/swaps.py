"""Swaps a document's rarer entities for others of the same kind, so that the model reads and does not recall."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from random import Random

from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold, label_of
from genel.training.noise import Piece, rewrite, unaccented

_RARE = 4  # documents
_TITLES_SCANNED = 2_500_000  # the most popular ones


class Swapper:
    """Two titles are of a kind if they end alike (`… County Cricket Club`, `…, Ohio`) or share a given name."""

    def __init__(self, kb: KnowledgeBase, documents: Sequence[Document]) -> None:
        self.kb = kb
        self.counts = Counter(title for d in documents for title in {str(m.title) for m in d.mentions})
        pairs = {(d.surface(m), str(m.title)) for d in documents for m in d.mentions}
        self.by_tail: dict[str, list[int]] = {tail: [] for pair in pairs if (tail := _tail(*pair))}
        self.by_given_name: dict[str, list[int]] = {title.split()[0]: [] for _, title in pairs if _is_name(title)}
        for entity in filterfalse(kb.hidden.__contains__, range(min(len(kb), _TITLES_SCANNED))):
            title = kb.title(entity)
            for tail in _tails(title):
                if tail in self.by_tail:
                    self.by_tail[tail].append(entity)
            if (given := title.partition(" ")[0]) in self.by_given_name and _is_name(title):
                self.by_given_name[given].append(entity)

    def swap(self, document: Document, rate: float, random: Random) -> Document:
        surfaces: dict[str, list[str]] = {}
        for mention in document.mentions:
            surfaces.setdefault(str(mention.title), []).append(document.surface(mention))
        swaps: dict[tuple[str, str], Piece] = {}
        for title, names in surfaces.items():
            if self.counts[title] <= _RARE and random.random() < rate:
                new_title, new_names = self._replacement(title, max(names, key=len), random)
                if all(fold(name) in new_names for name in names):
                    for name in names:
                        new_name = new_names[fold(name)]
                        swaps[name, title] = new_name.upper() if name.isupper() else new_name, new_title
        return rewrite(document, lambda name, title: swaps.get((name, title), (name, title)))

    def _replacement(self, title: str, name: str, random: Random) -> tuple[str, dict[str, str]]:
        """A new title, and the new name for each form under which the old entity may be mentioned."""
        tail = _tail(name, title)
        if tail:
            pool = self.by_tail.get(tail, [])
        else:
            pool = self.by_given_name.get(title.split()[0], []) if _is_name(title) else []
        about = set(f"{self.kb.description(self.kb.entity(title) or 0)} {_qualifier(title)}".lower().split())
        drawn = [entity for entity in random.sample(pool, min(len(pool), 200)) if not self.kb.is_list(entity)]
        titles = [self.kb.title(entity) for entity in drawn]
        if tail:
            titles = [new for new in titles if new.count(" ") <= title.count(" ") + 1 and " of " not in new]
        else:
            # A qualifier must fit the context, and does if the old entity's description has it.
            fitting = [new for new in titles if new.endswith(")") and set(_qualifier(new).lower().split()) <= about]
            titles = fitting if fitting and random.random() < 0.3 else [new for new in titles if new[-1] != ")"]
        if not titles:
            return title, {}
        old, new = (t.removesuffix(tail) if tail else label_of(t) for t in (title, titles[0]))
        new = unaccented(new)
        return titles[0], {fold(old): new} | ({} if tail else {fold(old.split()[-1]): new.split()[-1]})


def _tails(title: str) -> Iterator[str]:
    for place, character in enumerate(title):
        if character == " ":
            yield title[place - (title[place - 1] == ",") :]


def _tail(name: str, title: str) -> str:
    """What the title adds to the name."""
    return next((tail for tail in _tails(title) if fold(title.removesuffix(tail)) == fold(name)), "")


def _qualifier(title: str) -> str:
    return title.removeprefix(label_of(title)).strip(" ()")


def _is_name(title: str) -> bool:
    words = label_of(title).split()
    return len(words) == 2 and words[1][0].isupper() and "," not in words[0]
