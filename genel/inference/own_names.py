"""Finds the names of a user's own entities in a text, whatever a tagger makes of them."""

import re
from collections.abc import Iterator
from itertools import accumulate, product

import marisa_trie

from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold, normalise
from genel.kb.vocabulary import Vocabulary, key_of
from genel.kb.words import STOP_WORDS, WORD

_SMALL = 50_000  # entities; in a larger part of Wikipedia, most phrases are some title
_LONGEST = 150  # characters of a form
_BREAK = re.compile(r"[.,;:!?()\"]\s|\s[-–—(\"]|[\t|]")
_ENDS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s\"“(*-]*\Z")
_SYMBOLS = re.compile(r"[^\w\s]{0,3}")


class OwnNames:
    """Those of a KB that a user listed, or of the entities that were added to a large one."""

    def __init__(self, kb: KnowledgeBase, vocabulary: Vocabulary) -> None:
        self.kb, self.vocabulary = kb, vocabulary
        self._tries = [marisa_trie.Trie(kb.changes.forms)] if kb.changes.forms else []
        self._tries += [kb.forms] if kb.own or kb.built < _SMALL else []
        self._added = {name for each in kb.changes.added for name in (each.title, *each.aliases)}

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """The longest name at each word, unless it lies within an earlier one."""
        words = list(WORD.finditer(text)) if self._tries else []
        forms = [fold(word[0]) for word in words]
        folded, places = "".join(forms), list(accumulate(map(len, forms), initial=0))
        ends = {place - 1: word.end() for word, place in zip(words, places[1:]) if word[0].endswith("s")}  # plurals
        ends |= {place: word.end() for word, place in zip(words, places[1:])}
        reached = 0
        for word, place in zip(words, places):
            matches = {form for trie in self._tries for form in trie.prefixes(folded[place : place + _LONGEST])}
            for form in sorted(matches, key=len, reverse=True):
                end = ends.get(place + len(form), 0)
                if end > max(reached, word.start()) and (span := self._meant(text, word.start(), end, form)):
                    reached = span[1]
                    yield span

    def _meant(self, text: str, start: int, end: int, form: str) -> tuple[int, int] | None:
        """The span, with any symbols that the name has around it, unless its letters may spell the form by chance."""
        titles = list(map(self.kb.title, list(self.kb.entities_of_form(form))[:20]))
        if not titles:
            return None
        before, after = (
            len(_SYMBOLS.findall(s)[0]) for s in (text[max(start - 3, 0) : start][::-1], text[end : end + 3])
        )
        for first, last in product(range(start - before, start + 1), range(end + after, end - 1, -1)):
            if (first, last) != (start, end) and self._spells(text[first:last]):
                return first, last
        surface = text[start:end]
        words = WORD.findall(surface.lower())
        if self._spells(surface) or normalise(surface) in titles:
            opens = surface.istitle() and _ENDS_SENTENCE.search(text[max(start - 9, 0) : start])
            meant = len(words) > 1 or self._is_rare(words[0]) or not (opens or words[0] in STOP_WORDS)
        elif _BREAK.search(surface):
            meant = False
        else:
            parted_alike = self._spells(surface.title()) or any(WORD.findall(t.lower()) == words for t in titles)
            meant = any(map(self._is_rare, words)) or (len(set(words) - STOP_WORDS) > 1 and parted_alike)
        return (start, end) if meant else None

    def _spells(self, surface: str) -> bool:
        """Whether the KB has a name that is written just so."""
        name = normalise(surface)
        (tokens,) = self.vocabulary.encode_names([name])
        return name in self._added or key_of([*tokens, self.vocabulary.eos]) in self.kb.names

    def _is_rare(self, word: str) -> bool:
        """A tokenizer has a token for each everyday word."""
        return len(self.vocabulary.encode_names([word])[0]) > 1
