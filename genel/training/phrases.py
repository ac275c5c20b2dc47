"""Finds the phrases of a description that can only mean one entity."""

import re
from collections.abc import Container
from dataclasses import dataclass
from random import Random

from genel.kb.index import Kind, KnowledgeBase
from genel.kb.titles import fold
from genel.training.noise import Piece

WORD = re.compile(r"[^\W_]+(?:[-'&.][^\W_]+)*")
MINOR_WORDS = frozenset(("a", "an", "and", "as", "at", "by", "for", "from", "in", "is", "of", "on", "or", "the", "to"))


@dataclass(frozen=True)
class Phrases:
    kb: KnowledgeBase
    taken: Container[str]  # forms that are never asked for

    def link(
        self, text: str, subject: int, neighbours: set[int], random: Random, single_words: float = 0.2
    ) -> list[Piece]:
        """A description, in which some phrases that can only mean one entity are mentions of it."""
        words = list(WORD.finditer(text))
        pieces: list[Piece] = []
        done = 0
        for place, first in enumerate(words):
            if first.start() < done or first[0].lower() in MINOR_WORDS:
                continue
            for last in reversed(words[place : place + 5]):
                phrase = text[first.start() : last.end()]
                if last[0].lower() in MINOR_WORDS or len(phrase) < 3 or re.search(r"[,;:()\"]|^\d", phrase):
                    continue
                if (entity := self._meaning(phrase, text[last.end() :], neighbours)) is not None:
                    # Frequent words would otherwise be most of the lesson.
                    keen = single_words if phrase.islower() and first is last else 0.7
                    keen *= not (last is words[-1] and len(text) > 90)  # a long description may be cut in mid-name
                    keen *= not (phrase[0].isupper() and re.match(r" [A-Z]", text[last.end() :]))
                    asked = entity != subject and fold(phrase) not in self.taken and random.random() < keen
                    pieces += text[done : first.start()], (phrase, self.kb.title(entity)) if asked else phrase
                    done = last.end()
                    break
        return [*pieces, text[done:]]

    def _meaning(self, phrase: str, after: str, neighbours: set[int]) -> int | None:
        kb, form = self.kb, fold(phrase)
        if place := re.match(r", [A-Z]\w+(?: [A-Z]\w+)?", after):
            entity = kb.entity(phrase + place[0])
            if entity is not None:
                return entity
        if phrase.islower():
            singular = re.sub(r"ies$", "y", phrase) if phrase.endswith("ies") else phrase.removesuffix("s")
            entity = next((e for e in map(kb.entity, (phrase, singular)) if e is not None), None)
            common = entity is not None and kb.title(entity)[1:].islower() and kb.prominence[entity] > 3.5
            return entity if common and not kb.is_list(entity or 0) else None
        named = [e for e, kind in kb.entities_of_form(form).items() if kind != Kind.ALIAS and not kb.is_list(e)]
        related = [entity for entity in named if entity in neighbours]
        if related or not named or not phrase[0].isupper():
            return related[0] if related else None
        outshines = len(named) == 1 or kb.prominence[named[0]] > kb.prominence[named[1]] + 1.5
        return named[0] if outshines and (" " in phrase or kb.prominence[named[0]] > 4) else None
