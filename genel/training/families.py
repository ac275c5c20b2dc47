"""Lists of entities of one kind, each under the part of its name that sets it apart: `Cork beat Kerry`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from random import Random

import numpy as np

from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold, label_of, stem_of
from genel.training.noise import Piece, series
from genel.training.phrases import MINOR_WORDS

_TITLES_SCANNED = 600_000
_DESCRIPTIONS_SCANNED = 100_000  # of the most popular entities
_FEWEST = 4  # members among those scanned
_KNOWN, _FAMOUS = 4.5, 6.5  # prominences
_PEERS = 0.25  # the share of lists whose members are alike in their descriptions, not in their titles
_KIND = re.compile(r"(\w+ [a-z]+)(?: (?:based|located|from|in|of|who|that|and|for)\b|,|$)")
_TOPIC = re.compile(r"[A-Z]\w+ (?:in|of) (?:the )?")  # `Energy in`: a list of countries does not mean these
PLACE = re.compile(r"\b(city|town|village|county|country|state|suburb|republic|province|island|capital)\b", re.I)
_YEAR = re.compile(r"\d{4}(–\d+)?")
_MATCHES = (" beat ", " v ", " at ", " against ", " lost to ", " and ", " played ")
_JOINTS = (": ", ". ", "\n", "\n", ", ", " - ", " in ")


@dataclass(frozen=True, slots=True)
class Family:
    before: str  # what its titles have in common, around each one's own name
    after: str
    members: list[tuple[str, int]]  # names and entities


class Families:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.by_title, self.by_kind = list(self._alike_in_title()), list(self._alike_in_description())
        self._title_odds, self._kind_odds = (
            list(accumulate(len(family.members) ** 0.6 for family in families))
            for families in (self.by_title, self.by_kind)
        )

    def draw(self, random: Random) -> Family | None:
        peers = not self.by_title or (bool(self.by_kind) and random.random() < _PEERS)
        families, odds = (self.by_kind, self._kind_odds) if peers else (self.by_title, self._title_odds)
        return random.choices(families, cum_weights=odds)[0] if families else None

    def list_of(self, family: Family, random: Random) -> list[Piece] | None:
        """A few words that say what kind of thing is meant, and some members."""
        drawn = random.sample(family.members, min(len(family.members), 12))
        members = [(name, entity) for name, entity in dict(drawn).items() if self._is_ambiguous(name, entity)]
        if not (members := members[: random.choice((1, 2, 2, 3, 4, 5, 7))]):
            return None
        heading = self._heading(family, members, random)
        dated = _YEAR.fullmatch(members[0][0]) and not family.before and re.search(r"\w \w+$", family.after)
        kept = family.after.split()[-1:] if dated and random.random() < 0.5 else []  # `1924 season`
        mentions = [(" ".join([name, *kept]), self._meaning(family, name, entity)) for name, entity in members]
        listed = set_out(mentions, random)
        joint = random.choice(_JOINTS)
        return [*heading, joint, *listed] if random.random() < 0.8 else [*listed, joint, *heading]

    def _meaning(self, family: Family, name: str, entity: int) -> str:
        famous = famous_bearer(self.kb, name) if not family.after and _TOPIC.fullmatch(family.before) else None
        return famous or self.kb.title(entity)

    def _is_ambiguous(self, name: str, entity: int) -> bool:
        return not self.kb.is_list(entity) and bool(self.kb.entities_of_form(fold(name)).keys() - {entity})

    def _heading(self, family: Family, listed: list[tuple[str, int]], random: Random) -> list[Piece]:
        """The words that the titles share, alone or in a description."""
        shared = re.sub(r"[(),]", "", f"{family.before} {family.after}").split()
        words = [word for word in shared if word not in MINOR_WORDS]
        for name, entity in [*listed, *random.sample(family.members, min(len(family.members), 10))]:
            description = self.kb.description(entity).replace(name, "")
            if not shared and (kind := _KIND.search(description)):
                return [description[: kind.end(1)] if random.random() < 0.6 else description]
            if 3 * sum(word in description for word in words) >= 2 * len(words) and random.random() < 0.4:
                return [" ".join(description.split()[:10])]
        shared = shared[: shared.index(words[-1]) + 1] if words else []
        return [" ".join([word for word in shared if not word.islower() or random.random() < 0.7] or shared)]

    def _alike_in_title(self) -> Iterator[Family]:
        kb = self.kb
        keys = np.random.default_rng(0).exponential(size=len(kb)) * np.exp(-0.5 * kb.prominence)
        entities = [entity for entity in np.argsort(keys)[:_TITLES_SCANNED].tolist() if entity not in kb.hidden]
        titles = {entity: title for entity in entities if is_plain(title := kb.title(entity))}
        sizes = Counter(hash((before, after)) for title in titles.values() for before, _, after in _cuts(title))
        families: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
        for entity, title in titles.items():
            for before, name, after in _cuts(title):
                if sizes[hash((before, after))] >= _FEWEST:
                    families[before, after].append((name, entity))
        for (before, after), members in families.items():
            if self._goes_by_names(family := Family(before, after, members)):
                yield family

    def _goes_by_names(self, family: Family) -> bool:
        """Whether its titles only qualify their names, or those are places and years. `John Smith` is of neither."""
        if not family.before and family.after.startswith((", ", " (")):
            return True
        words = f"{family.before} {family.after.partition(' (')[0]}".split()
        personal = (f"{word} ({kind})" for word in words for kind in ("name", "given name", "surname"))
        if len(words) == 1 and (len(family.members) < 4 * _FEWEST or any(map(self.kb.entity, personal))):
            return False
        sample = family.members[:: len(family.members) // 10 + 1]
        return sum(self._is_place_or_year(name) for name, _ in sample) >= 0.6 * len(sample)

    def _is_place_or_year(self, name: str) -> bool:
        best_known = islice(self.kb.entities_of_form(fold(name)), 2)
        return bool(_YEAR.fullmatch(name)) or any(
            self.kb.title(entity).startswith(f"{name}, ") or PLACE.search(self.kb.description(entity)[:50])
            for entity in best_known
        )

    def _alike_in_description(self) -> Iterator[Family]:
        """Things that go by the name of their place, and people by their surnames."""
        kb = self.kb
        kinds: dict[tuple[str, bool], list[tuple[str, int]]] = defaultdict(list)
        for entity in kb.described()[:_DESCRIPTIONS_SCANNED].tolist():
            label, description = label_of(kb.title(entity)), kb.description(entity)
            if entity in kb.hidden or "," in label or not is_plain(label) or not (kind := _KIND.search(description)):
                continue
            near = {stem_of(kb.title(other)) for other in kb.neighbours(entity)[:50].tolist()}
            near.update(re.findall(r"(?<=\bin )[A-Z]\w+(?: [A-Z]\w+)*", description))
            if places := [name for _, name, _ in _cuts(label) if name in near and self._is_place_or_year(name)]:
                kinds[kind[1], True].append((max(places, key=len), entity))
            elif kb.prominence[entity] > _KNOWN and label.count(" ") == 1 and re.search(r"(er|or|ist|ian)$", kind[1]):
                kinds[kind[1], False].append((label.split()[1], entity))
        return (Family("", "", members) for members in kinds.values() if len(members) >= 2 * _FEWEST)


def famous_bearer(kb: KnowledgeBase, name: str) -> str | None:
    """In `the history of France` the name means France."""
    entity = kb.entity(name)
    return kb.title(entity) if entity is not None and kb.prominence[entity] > _FAMOUS else None


def is_plain(title: str) -> bool:
    return len(title) < 70 and not title.startswith(("List of ", "Lists of ")) and "(disambiguation)" not in title


def _cuts(title: str) -> Iterator[tuple[str, str, str]]:
    """Each way to take a name of up to three words out of a title: what stands before it, the name, and the rest."""
    words = list(re.finditer(r"[^ ,]+", stem_of(title)))
    for place, first in enumerate(words):
        for last in words[place : place + 3]:
            if not (last[0][0].isupper() or last[0][0].isdigit()):
                break
            if last.end() - first.start() < len(title):
                yield title[: first.start()], title[first.start() : last.end()], title[last.end() :]


def set_out(mentions: list[tuple[str, str]], random: Random) -> list[Piece]:
    """As a table, as matches or as a series."""
    chance, columns = random.random(), random.randint(0, 4)
    if random.random() < 0.1:
        mentions = [(name.upper(), title) for name, title in mentions]
    if chance >= 0.55:
        return series(mentions)
    pieces: list[Piece] = []
    for place, mention in enumerate(mentions):
        if chance < 0.35:
            joint = "".join(f" {random.randint(0, 40)}" for _ in range(columns)) + "\n"
        else:
            joint = ". " if place % 2 else random.choice(_MATCHES)
        pieces += mention, joint
    return pieces[:-1]
