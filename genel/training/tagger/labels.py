"""The tags that each word of a linked article may have. A word with no link is no negative, so its case decides."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from genel.documents import Document
from genel.kb.vocabulary import Vocabulary
from genel.kb.words import WORD
from genel.tagging.crf import tags_of
from genel.tagging.words import Word, places_of, split_words

_JOINER = re.compile(r"of|the|and|for|de|la|del|da|di|du|v[ao]n|der|al|el|bin|s|[-.'&+/–]|\d+")
_BEFORE_CAPITALS = frozenset('.!?:"')
_LONGEST_CONCEPT = 5  # words
_RARE = 3  # tokens, from which a linked word such as `ibuprofen` counts as a name


class WeakLabels:
    """The labelled documents tell which capitalised words are no names, such as `Tuesday`, and some names' types."""

    def __init__(self, documents: Sequence[Document], types: Sequence[str], vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        tag = np.arange(2 * len(types) + 1)
        self.outside, self.begins, self.inside = tag == 0, tag % 2 == 1, (tag > 0) & (tag % 2 == 0)
        self.typed: dict[str, np.ndarray] = {}  # the tags that a name has had
        balance: Counter[str] = Counter()
        for document in documents:
            words = split_words(document.text)
            named = tags_of([(*place, 0) for place in places_of(document, words)], len(words))
            for word, own in zip(words, named.tolist()):
                balance[word.text] += -3 if own else 1
            for mention in document.mentions:
                surface, tags = document.surface(mention), (tag - 1) // 2 == types.index(str(mention.type))
                self.typed[surface] = self.typed.get(surface, tags) | tags
        self.common = {word for word, surplus in balance.items() if surplus > 1}

    def allowed(self, document: Document, words: Sequence[Word], subject: str) -> np.ndarray:
        """[words, tags], with those of concepts last. The document's mentions are its links."""
        texts = [word.text for word in words]
        capital = np.array([text != text.lower() for text in texts])
        opens = np.array([word.gap == "\n" or last in _BEFORE_CAPITALS for word, last in zip(words, [".", *texts])])
        common = np.array([text in self.common for text in texts])
        proper = {texts[place] for place in np.flatnonzero(capital & ~opens & ~common).tolist()}
        named = np.array([text in proper for text in texts])
        joins = capital | [bool(_JOINER.fullmatch(text)) for text in texts]
        begins = capital & (~common | np.roll(capital, -1))
        names = np.outer(~named, self.outside) | np.outer(begins, self.begins) | np.outer(joins, self.inside)

        spans, linked, rare = [], subject.lower(), set()
        for mention, (first, end) in zip(document.mentions, places_of(document, words)):
            edges, telling = (texts[first], texts[end - 1]), (capital & ~common)[first:end].any()
            if opens[first] and not named[first:end].any() and not capital[first + 1 : end].any():
                spans.append((first, end, False))  # a capital that starts a sentence says nothing
            elif telling and all(edge.isalnum() and not edge.islower() for edge in edges):
                if "," not in texts[first:end]:  # `Paris, Texas` is two names
                    names[first], names[first + 1 : end] = self.begins, self.inside
                    names[first:end] &= self.typed.get(document.surface(mention), True)
                    names[end : end + 1] &= ~self.inside
            elif any(map(str.islower, texts[first:end])):
                spans.append((first, end, end - first <= _LONGEST_CONCEPT))
                linked += " " + document.surface(mention).lower()
                if end == first + 1 and self._is_rare(texts[first]):
                    rare.add(texts[first])

        for place, text in enumerate(texts):
            if text in rare or (text == subject.lower() and self._is_rare(text)):
                names[place] = self.begins

        for _ in range(3):  # no name goes on where none has begun
            names[np.r_[True, ~names[:-1, 1:].any(1)]] &= ~self.inside

        # Editors link a concept once, and never the article's subject. What else they pass over counts against it.
        skipped = {word for word in WORD.findall(linked) if len(word) > 3}
        concepts = np.outer([text.lower() in skipped for text in texts], [True] * 3) | [True, False, False]
        for first, end, sure in spans:
            concepts[first:end] = [False, False, True] if sure else True
            if sure:
                concepts[first], concepts[end : end + 1, 2] = [False, True, False], False
        return np.hstack([names, concepts])

    def _is_rare(self, word: str) -> bool:
        return word not in self.common and len(self.vocabulary.encode([" " + word])[0]) >= _RARE
