"""Short articles that name things in part, as prose does: a footballer `signed for Salisbury`, the club."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from random import Random

import pyarrow as pa
import pyarrow.compute as pc

from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold, stem_of
from genel.training.families import PLACE, is_plain
from genel.training.library import Library, roots_of
from genel.training.noise import Piece, series
from genel.training.phrases import MINOR_WORDS
from genel.training.usages import PLACES, USAGES, Usage

_TITLES_SCANNED = 3_500_000  # the most popular ones
_UNSAID = MINOR_WORDS | {"national", "team", "season", "club", "men's", "electoral", "district", "division"}
_VERBS = (" is a ", " was a ", " is the ", ", a ")
_JOINTS = (". ", ", ", ", and ", ". He ", ". She ", ". They ", ". It was ", ". Later, ", ".\n\n", "; ")
_PERSON = re.compile(r"player|baller|cricketer|coach|manager|\bwho\b")
_FEWEST = 3  # peers


@dataclass(frozen=True, slots=True)
class Peers:
    usage: Usage
    kind: str  # the noun for them, such as `County`
    rest: str  # what else their titles have in common
    members: list[tuple[str, int]]  # names and entities, the best known first


class Stubs:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb, self.library = kb, Library(kb)
        entities = range(min(len(kb), _TITLES_SCANNED))
        lines = pa.array((f"{kb.title(e)}|{kb.description(e)[:60]}" for e in entities), pa.string(), size=len(entities))
        self.peers: list[Peers] = []
        odds: list[float] = []
        for usage in USAGES:
            found = self._group(usage, lines)
            sizes = [len(peers.members) ** 0.7 * (1 + kb.prominence.item(peers.members[0][1])) for peers in found]
            total = sum(sizes)
            self.peers += found
            odds += [usage.share * size / total for size in sizes]
        self._odds = list(accumulate(odds))

    def write(self, random: Random) -> list[Piece] | None:
        """A lead on the topic of some peers, then sentences that name them among others that do not."""
        if not self.peers:
            return None
        kb, peers = self.kb, random.choices(self.peers, cum_weights=self._odds)[0]
        places = dict.fromkeys(int(len(peers.members) * random.random() ** 2) for _ in range(random.randint(2, 9)))
        members = [peers.members[place] for place in places]
        subjects = self.library.about(self._topic(peers, members), random.randint(1, 5), random)
        own = {entity for _, entity in members}
        prose = [stem_of(kb.title(e)) + random.choice(_VERBS) + kb.description(e) for e in subjects if e not in own]
        sentences: list[list[Piece]] = [[text] for text in prose[1:]]
        if not set(roots_of(telling := " ".join(_telling(peers)))) <= set(roots_of(" ".join(prose))):
            sentences.append([random.choice(("in ", "in the ", "with ", "a ", "")) + telling])
        sentences += self._as_places(members, random)
        mentions = list({self._shortened(name, peers, random): kb.title(entity) for name, entity in members}.items())
        while mentions:
            count = random.choice((1, 1, 1, 2, 3, 5))
            sentences.append(_framed(peers.usage, peers.kind, mentions[:count], random))
            mentions = mentions[count:]
        random.shuffle(sentences)
        return [*prose[:1], *(piece for sentence in sentences for piece in (random.choice(_JOINTS), *sentence))]

    def _group(self, usage: Usage, lines: pa.Array) -> list[Peers]:
        groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        for pattern in usage.patterns:
            entities = pc.indices_nonzero(pc.match_substring_regex(lines, pattern))
            for entity, parts in zip(entities.to_pylist(), pc.extract_regex(lines.take(entities), pattern).to_pylist()):
                if self._is_fair(parts["name"], entity, usage):
                    groups[parts.get("kind", ""), parts.get("rest", "")][entity] = parts["name"]
        return [
            Peers(usage, *key, [(name, entity) for entity, name in sorted(members.items())])
            for key, members in groups.items()
            if len(members) >= _FEWEST or usage.common
        ]

    def _is_fair(self, name: str, entity: int, usage: Usage) -> bool:
        """A player is no team, and a common word keeps its meaning, if it has a plain one."""
        kb = self.kb
        if entity in kb.hidden or kb.is_list(entity) or not is_plain(kb.title(entity)):
            return False
        if usage.by_place and _PERSON.search(kb.description(entity)[:40]):
            return False
        owner = kb.entity(name) if usage.common else None
        return owner is None or kb.is_list(owner) or not kb.description(owner)

    def _topic(self, peers: Peers, members: list[tuple[str, int]]) -> dict[str, float]:
        """What their titles share, and what their descriptions mostly do."""
        described = list(islice(filter(None, (self.kb.description(e) for _, e in members + peers.members[:20])), 6))
        counts = Counter(root for text in described for root in dict.fromkeys(roots_of(text)))
        names = set(roots_of(" ".join([*(name for name, _ in members), *_UNSAID])))
        topic = {r: 0.5 * n / len(described) for r, n in counts.items() if 2 * n >= len(described) and r not in names}
        return topic | dict.fromkeys(roots_of(" ".join([peers.kind, *_telling(peers), peers.usage.topic])), 1.0)

    def _as_places(self, members: list[tuple[str, int]], random: Random) -> Iterator[list[Piece]]:
        """The same names, where the words around them say that the place is meant."""
        for name, _ in members:
            place = next(filter(self._is_place, _starts(name)), None)
            if place and random.random() < 0.35:
                yield _framed(PLACES, "", [(place, place)], random)

    def _is_place(self, name: str) -> bool:
        entity = self.kb.entity(name)
        return entity is not None and self.kb.title(entity) == name and bool(PLACE.search(self.kb.description(entity)[:50]))

    def _shortened(self, name: str, peers: Peers, random: Random) -> str:
        if peers.usage.by_place and random.random() < 0.75:
            for start in _starts(name):
                forms = map(fold, (f"{start} University", f"University of {start}"))
                if self._is_place(start) or any(map(self.kb.entities_of_form, forms)):
                    return start
        if name[:1].isdigit() and peers.rest.endswith(("season", "team", "election")) and random.random() < 0.4:
            return f"{name} {peers.rest.split()[-1].replace('team', 'season')}"
        return name.lower() if peers.usage.common else name


def _starts(name: str) -> Iterator[str]:
    """The longest first."""
    words = name.split()
    return (" ".join(words[:count]) for count in range(len(words), 0, -1))


def _telling(peers: Peers) -> list[str]:
    """The shared words of the titles that no reader could guess."""
    words = re.sub(r"[(),]", "", peers.rest).split()
    return [word for word in words if word.lower() not in _UNSAID and not (word.isupper() and word.endswith(("C", ".")))]


def _framed(usage: Usage, kind: str, mentions: list[tuple[str, str]], random: Random) -> list[Piece]:
    kind = kind.lower() if random.random() < 0.7 else kind
    frame = random.choice(usage.frames.split("|")).replace("{kind}", kind)
    before, after = frame.replace("{kinds}", re.sub("y$", "ie", kind) + "s").split("{}")
    return [before, *series(mentions), after]
