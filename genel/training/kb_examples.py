"""Short documents made from the KB itself, which teach the names of entities that the corpus never mentions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import Literal

import numpy as np

from genel.documents import Document
from genel.kb.index import Kind, KnowledgeBase
from genel.kb.titles import fold, label_of, stem_of
from genel.kb.vocabulary import Vocabulary
from genel.kb.words import key_words
from genel.ranking.composing import compose_titles
from genel.ranking.lookup import words_of
from genel.training.families import Families, famous_bearer
from genel.training.noise import Piece, compose
from genel.training.partial_names import split_title
from genel.training.phrases import MINOR_WORDS, WORD, Phrases
from genel.training.stubs import Stubs

# docs/training.md describes each.
Sort = Literal["plain", "contested", "partial", "phrases", "families", "articles", "nicknames", "rivalled", "stubs"]
_TRIES = {"rivalled": 150}  # entities drawn for each mention, where few of them serve
_JOINTS = (", ", ". ", " in ", " and ", " of the ", " at ", ": ", "\n", " with ", " - ")
_YEAR = re.compile(r"\b\d{4}\b")
_GOES_BY_PART = re.compile(r"^\d{4}|\b(team|club|franchise|County|Township|Department|Ministry)\b")
_COMPANY_WORDS = frozenset(("company", "corporation", "group", "plc"))
_DESCRIBED = ("{0} is a {1}", "{0} was the {1}", "{0}, a {1}", "{0} ({1})", "The {1}, {0}", "A {1}: {0}")
_BESIDE = ("{0} said the {1}", "{1}. {0} has", "{1} at {0}", "{0} and other {1}")
_QUALIFIED = ("the {1} {0}", "{0}, the {1}", "{0} is a {1}", "{1} {0} was", "{1} - {0}")
_PLACED = ("{0}, {1}", "in {0}, {1}", "{1}: near {0}", "from {0} in {1}", "{1} - {0}")
_BARE = ("{0}", "about {0}", "{0} was", "and {0},", "of the {0}", "with {0} in", "I like {0}", "{0} said")


class ExampleMaker:
    """Entities are drawn by popularity alone; how many names one has plays no part."""

    def __init__(self, kb: KnowledgeBase, vocabulary: Vocabulary, corpus: Sequence[Document]) -> None:
        self.kb, self.vocabulary = kb, vocabulary
        # What a name means in the corpus is the corpus's to say.
        self.taken = {fold(document.surface(mention)) for document in corpus for mention in document.mentions}
        self.phrases = Phrases(kb, self.taken)
        owners = kb.name_entities
        self.pair_of = np.argsort(owners.values, kind="stable")
        self.first_pair = np.concatenate([[0], np.bincount(owners.values, minlength=len(kb)).cumsum()])
        self.odds = np.cumsum(np.exp(0.8 * kb.prominence.astype(np.float64).clip(max=8)))

    def make(self, mentions: int, random: Random, sort: Sort = "plain") -> Iterator[Document]:
        """Documents with about this many mentions in all. They vary in length, so that it gives nothing away."""
        draws = (
            int(np.searchsorted(self.odds, random.random() * self.odds[-1]))
            for _ in range(_TRIES.get(sort, 50) * mentions)
        )
        asked: Counter[str] = Counter()
        makers: dict[Sort, Callable[[int], list[Piece] | None]] = {
            "plain": lambda entity: self._about(entity, random, contested=False),
            "contested": lambda entity: self._about(entity, random, contested=True),
            "partial": lambda entity: self._in_part(entity, random),
            "phrases": lambda entity: self._phrases(entity, asked, random),
            "nicknames": lambda entity: self._nicknamed(entity, random),
            "rivalled": lambda entity: self._rivalled(entity, random),
            "families": lambda _: self._of_family(random, lists=1),
            "articles": lambda entity: self._article(entity, asked, random),
            "stubs": lambda _: self._stubs.write(random),
        }
        sentences = filter(None, map(makers[sort], filter(self._is_teachable, draws)))
        lengths = (1,) if sort in ("articles", "stubs") else (1, 1, 1, 2, 4, 8, 16)
        while mentions > 0 and (chosen := list(islice(sentences, random.choice(lengths)))):
            ends = [random.choice((". ", ".\n")) for _ in chosen[1:]] + [random.choice((".", ""))]
            document = compose("kb", [piece for sentence, end in zip(chosen, ends) for piece in (*sentence, end)])
            mentions -= len(document.mentions)
            yield document

    @cached_property
    def _families(self) -> Families:
        return Families(self.kb)

    @cached_property
    def _stubs(self) -> Stubs:
        return Stubs(self.kb)

    def _of_family(self, random: Random, lists: int) -> list[Piece] | None:
        if (family := self._families.draw(random)) is None:
            return None
        made = filter(None, (self._families.list_of(family, random) for _ in range(lists)))
        return [piece for pieces in made for piece in (".\n", *pieces)][1:]

    def _article(self, entity: int, asked: Counter[str], random: Random) -> list[Piece] | None:
        """Lists of one family, whose words recur as a topic's do, among descriptions with mentions of their own."""
        if not (lists := self._of_family(random, random.randint(1, 4))):
            return None
        members = [self.kb.entity(str(piece[1])) or 0 for piece in lists if isinstance(piece, tuple)]
        described = np.flatnonzero(np.diff(self.kb.descriptions.start[entity : entity + 400])) + entity
        others = [*random.sample(members, min(len(members), 3)), *described[: random.randint(2, 8)].tolist()]
        parts = [self._phrases(other, asked, random) or [self.kb.description(other)] for other in others]
        parts.insert(random.randint(0, 2), lists)
        return [piece for part in parts if part != [""] for piece in (". ", *part)][1:]

    def _is_teachable(self, entity: int) -> bool:
        title = self.kb.title(entity)
        is_list = self.kb.is_list(entity) or title.startswith(("List of ", "Lists of "))
        return not (is_list or len(title) > 60 or entity in self.kb.hidden)

    def _in_part(self, entity: int, random: Random) -> list[Piece] | None:
        title, description = self.kb.title(entity), self.kb.description(entity)
        if not (split := split_title(self.kb, entity, random)) or not (split[1] or description):
            return None
        name, rest = split
        if fold(name) in self.taken and random.random() < 0.7:
            return None
        if name[:1].isupper() and (famous := famous_bearer(self.kb, name)) and not _goes_by_part(title, description):
            title, description = famous, ""
        parts: list[Piece] = [(name, title), *rest, *([_excerpt(description, random)] if description else [])]
        random.shuffle(parts)
        return [piece for part in parts for piece in (random.choice(_JOINTS), part)][1:]

    def _nicknamed(self, entity: int, random: Random) -> list[Piece] | None:
        """The best-known bearer of an alias that has no word of its title, beside its description or a neighbour."""
        kb, title = self.kb, self.kb.title(entity)
        if not (pairs := [pair for pair in self._pairs(entity) if kb.name_kinds[pair] == Kind.ALIAS]):
            return None
        name, neighbours = self._name_of_pair(random.choice(pairs)), kb.neighbours(entity)[:20].tolist()
        if set(words_of(name)) & set(words_of(title)) or min(kb.entities_of_form(fold(name)), default=-1) != entity:
            return None
        hints = [_excerpt(kb.description(entity), random), *(stem_of(kb.title(other)) for other in neighbours[:1])]
        parts: list[Piece] = [(name, title), random.choice(_JOINTS), random.choice(hints)]
        return parts[:: random.choice((1, -1))]

    def _rivalled(self, entity: int, random: Random) -> list[Piece] | None:
        """An entity under its own label, beside words that happen to make a longer title with it."""
        kb, title = self.kb, self.kb.title(entity)
        if not (description := kb.description(entity)):
            return None
        pieces: list[Piece] = [(label_of(title), title), random.choice(_JOINTS), _excerpt(description, random)]
        if random.random() < 0.5:  # a word or two of a title that starts or ends with the label
            others = [kb.title(other) for other in kb.entities_with_word(fold(title))]
            if others and not _goes_by_part(other := random.choice(others)):
                pieces[2] = f"{pieces[2]} {label_of(other).replace(title, '').strip().lower()}"
        (composition,) = compose_titles(compose("kb", pieces), kb).values()
        rivals = (kb.title(other) for other in composition.best() if other != entity)
        spelled = (set(key_words(rival)) for rival in rivals if stem_of(rival) != stem_of(title))
        rivalled = any(set(key_words(label_of(title))) < words <= composition.counts.keys() for words in spelled)
        return pieces[:: random.choice((1, -1))] if rivalled else None

    def _phrases(self, entity: int, asked: Counter[str], random: Random) -> list[Piece] | None:
        """A description with its phrases as mentions, each only until it has been asked for twice."""
        neighbours = set(self.kb.neighbours(entity).tolist())
        pieces = self.phrases.link(self.kb.description(entity), entity, neighbours, random, single_words=0.9)
        pieces = [piece[0] if isinstance(piece, tuple) and asked[piece[0]] > 1 else piece for piece in pieces]
        names = [piece[0] for piece in pieces if isinstance(piece, tuple)]
        asked.update(names)
        return pieces if names else None

    def _about(self, entity: int, random: Random, contested: bool) -> list[Piece] | None:
        title, description = self.kb.title(entity), self.kb.description(entity)
        neighbours = self.kb.neighbours(entity).tolist()
        if contested and not description and (stem_of(title) == title or random.random() < 0.9):
            return None
        name = self._name(entity, title, random)
        if contested:
            names = random.sample((name, _without_kind(title, description) or name), 2)
            if not (name := next((name for name in names if self._is_contested(name, entity)), "")):
                return None
        patterns: tuple[str, ...]
        context: list[Piece]
        if description and contested:
            patterns, context = _DESCRIBED + _BESIDE, [_excerpt(description, random)]
        elif description:
            patterns, context = _DESCRIBED, self.phrases.link(description, entity, set(neighbours), random)
        elif neighbours:
            patterns, context = ("{0}, {1}", "{1} and {0}"), self._list(neighbours, random)
        elif random.random() < (0.8 if name == title else 0.4):
            return None  # most entities have no context to offer, and would crowd out those that do
        elif label_of(title) != title:
            patterns, context = _QUALIFIED, [title.removeprefix(label_of(title)).strip(" ()")]
        elif stem_of(title) != title and name == stem_of(title):
            patterns, context = _PLACED, [title.partition(", ")[2]]
        else:
            patterns, context = _BARE, []
        if not description and fold(name) in self.taken:
            return None
        pieces: list[Piece] = []
        for part in re.split(r"(\{\d\})", random.choice(patterns)):
            pieces += [(name, title)] if part == "{0}" else context if part == "{1}" else [part]
        return pieces

    def _name(self, entity: int, title: str, random: Random) -> str:
        """A way to mention the entity: its label, another of its names, its initials or its last word."""
        label = stem_of(title) if random.random() < 0.8 else label_of(title)
        words, chance = label.split(), random.random()
        if chance < 0.3 and entity < self.kb.built:
            other = label_of(self._name_of_pair(random.choice(self._pairs(entity))))
            label = other if len(other) < 50 and not _YEAR.search(title) else label
        elif chance < 0.42 and self.kb.prominence[entity] > 5 and label[0].isupper() and len(words) > 1:
            initials = "".join(word[0] for word in words if word[0].isupper())
            if len(initials) > 2 and entity in self.kb.entities_of_form(fold(initials)):
                return initials
            if len(words) == 2 and len(initials) == 2 and self.kb.description(entity)[:1].isupper():
                return words[1]  # `American singer` describes a person, who goes by a surname
        if len(words) > 1 and label[1:].islower() and random.random() < 0.7:
            return label.lower() + "s" * (random.random() < 0.25 and label[-1] not in "sxyh")
        return label

    def _pairs(self, entity: int) -> list[int]:
        """The places of the entity's names in the index."""
        return self.pair_of[self.first_pair[entity] : self.first_pair[entity + 1]].tolist()

    def _name_of_pair(self, pair: int) -> str:
        name = int(np.searchsorted(self.kb.name_entities.start, np.int32(pair), "right")) - 1
        return self.vocabulary.decode_name(self.kb.name_tokens(name))

    def _is_contested(self, name: str, entity: int) -> bool:
        """Whether another entity has a fair claim to the name: it bears it as a title, or is nearly as well known."""
        prominence = self.kb.prominence
        return any(
            other != entity
            and (kind & Kind.TITLE or (kind != Kind.ALIAS and prominence[other] > prominence[entity] - 2))
            for other, kind in islice(self.kb.entities_of_form(fold(name)).items(), 20)
        )

    def _list(self, neighbours: list[int], random: Random) -> list[Piece]:
        pieces: list[Piece] = []
        for entity in random.sample(neighbours, min(len(neighbours), 3)):
            title = self.kb.title(entity)
            name = stem_of(title)
            asked = len(title) < 40 and random.random() < (0.3 if name == title else 1)
            asked &= fold(name) not in self.taken and not self.kb.is_list(entity)
            pieces += ", " if pieces else "", (name, title) if asked else name
        return pieces


def _goes_by_part(title: str, description: str = "") -> bool:
    """Teams, events, offices and districts go by the bare name of their place or year."""
    return ", " in title or bool(_GOES_BY_PART.search(f"{title} {description[:50]}"))


def _without_kind(title: str, description: str) -> str:
    """The title less the words at its ends that say what it is: `University of Utah` gives `Utah`."""
    kinds = MINOR_WORDS | _COMPANY_WORDS | {word for word in WORD.findall(description) if word.islower()}
    words = stem_of(title).split()
    proper = [place for place, word in enumerate(words) if word.lower() not in kinds and not word.endswith(".")]
    name = " ".join(words[proper[0] : proper[-1] + 1]) if proper else ""
    return name if name[:1].isupper() else ""


def _excerpt(text: str, random: Random) -> str:
    """A few words of a description, since real text hints at what an entity is and seldom defines it."""
    words, length = text.split(), random.randint(3, 12)
    first = random.choice((0, random.randint(0, max(len(words) - length, 0))))
    return " ".join(words[first : first + length])
