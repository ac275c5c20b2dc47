"""Finds the names of a user's own entities in a text, whatever a tagger makes of them."""

import re
from collections.abc import Iterator
from itertools import accumulate, islice, product

import marisa_trie

from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold, normalise
from genel.kb.vocabulary import Vocabulary, key_of
from genel.kb.words import STOP_WORDS, WORD

_SMALL = 50_000  # entities; in a larger part of Wikipedia, most phrases are some title
_LONGEST = 150  # characters of a form
_AROUND = 9  # characters
_NAMESAKES = 20
_BREAK = re.compile(r"[.,;:!?()\"]\s|\s[-–—(\"]|[\t|]")
_ENDS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s\"“(*-]*\Z")
_GOES_ON = re.compile(r"(?<=\w)[.@]\w")  # as a version or an address does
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
                if end > max(reached, word.start()) and (span := self._span(text, word.start(), end, form)):
                    reached = span[1]
                    yield span

    def _span(self, text: str, start: int, end: int, form: str) -> tuple[int, int] | None:
        """With any symbols that the name has around it, as `C++` does."""
        titles = list(map(self.kb.title, islice(self.kb.entities_of_form(form), _NAMESAKES)))
        if not titles or any(_GOES_ON.match(text, edge) for edge in (max(start - 1, 0), end)):
            return None
        before, after = text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
        left, right = (len(_SYMBOLS.findall(side)[0]) for side in (before[::-1], after))
        for first, last in product(range(start - left, start + 1), range(end + right, end - 1, -1)):
            if (first, last) != (start, end) and self._spells(text[first:last]):
                return first, last
        return (start, end) if self._is_meant(text[start:end], bool(_ENDS_SENTENCE.search(before)), titles) else None

    def _is_meant(self, surface: str, opens_sentence: bool, titles: list[str]) -> bool:
        """Whether it is more than everyday words that spell a name by chance."""
        words = WORD.findall(surface.lower())
        rare = any(map(self._is_rare, words))
        if self._spells(surface) or normalise(surface) in titles:
            return len(words) > 1 or rare or not ((opens_sentence and surface.istitle()) or words[0] in STOP_WORDS)
        parted_alike = self._spells(surface.title()) or any(WORD.findall(title.lower()) == words for title in titles)
        telling = len(words) > 1 and (len(set(words) - STOP_WORDS) > 1 or not surface[1:].islower())
        return not _BREAK.search(surface) and (rare or (telling and parted_alike))

    def _spells(self, surface: str) -> bool:
        """Whether the KB has a name that is written just so."""
        name = normalise(surface)
        (tokens,) = self.vocabulary.encode_names([name])
        return name in self._added or key_of([*tokens, self.vocabulary.eos]) in self.kb.names

    def _is_rare(self, word: str) -> bool:
        """A tokenizer has a token for each everyday word."""
        return len(self.vocabulary.encode_names([word])[0]) > 1
