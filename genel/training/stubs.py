"""Short articles that name things in part, as prose does: a footballer `signed for Salisbury`, the club."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from random import Random

from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold, stem_of
from genel.training.families import PLACE, set_out
from genel.training.library import Library, roots_of
from genel.training.noise import Piece, series
from genel.training.peers import Peers, find_peers
from genel.training.phrases import MINOR_WORDS
from genel.training.usages import PLACES, Usage

_UNSAID = MINOR_WORDS | {"national", "team", "season", "club", "men's", "electoral", "district", "division"}
_VERBS = (" is a ", " was a ", " is the ", ", a ")
_JOINTS = (". ", ", ", ", and ", ". He ", ". She ", ". They ", ". It was ", ". Later, ", ".\n\n", "; ")


class Stubs:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb, self.library = kb, Library(kb)
        found = find_peers(kb)
        self.peers, self._odds = [peers for peers, _ in found], list(accumulate(share for _, share in found))

    def write(self, random: Random) -> list[Piece] | None:
        """A lead on the topic of some peers, then sentences that name them among others that do not."""
        if not self.peers:
            return None
        kb, peers = self.kb, random.choices(self.peers, cum_weights=self._odds)[0]
        ranks = dict.fromkeys(int(len(peers.members) * random.random() ** 2) for _ in range(random.randint(2, 9)))
        members = [peers.members[rank] for rank in ranks]
        subjects = self.library.about(self._topic(peers, members), random.randint(1, 5), random)
        own = {entity for _, entity in members}
        prose = [stem_of(kb.title(e)) + random.choice(_VERBS) + kb.description(e) for e in subjects if e not in own]
        sentences: list[list[Piece]] = [[text] for text in prose[1:]]
        if not set(roots_of(telling := " ".join(_telling(peers)))) <= set(roots_of(" ".join(prose))):
            sentences.append([random.choice(("in ", "in the ", "with ", "a ", "")) + telling])
        if peers.usage is not PLACES and random.random() < 0.6:
            sentences += self._as_places([name for name, _ in members], " ".join([*prose, telling]), random)
        mentions = list({self._shortened(name, peers, random): kb.title(entity) for name, entity in members}.items())
        if peers.usage.tabled and random.random() < 0.25:
            sentences.append(["\n", *set_out(mentions, random), "\n"])
        else:
            sentences += _framed(peers.usage, peers.kind, mentions, random)
        random.shuffle(sentences)
        return [*prose[:1], *(piece for sentence in sentences for piece in (random.choice(_JOINTS), *sentence))]

    def _topic(self, peers: Peers, members: list[tuple[str, int]]) -> dict[str, float]:
        """What their titles share, and what their descriptions mostly do."""
        described = list(islice(filter(None, (self.kb.description(e) for _, e in members + peers.members[:20])), 6))
        counts = Counter(root for text in described for root in dict.fromkeys(roots_of(text)))
        names = set(roots_of(" ".join([*(name for name, _ in members), *_UNSAID])))
        topic = {r: 0.5 * n / len(described) for r, n in counts.items() if 2 * n >= len(described) and r not in names}
        return topic | dict.fromkeys(roots_of(" ".join([peers.kind, *_telling(peers), peers.usage.topic])), 1.0)

    def _as_places(self, names: list[str], text: str, random: Random) -> Iterator[list[Piece]]:
        """The same names, where the words around them say that the places are meant."""
        found = (self._place(start, text) for name in names for start in _starts(name))
        places = [(stem_of(title), title) for title in dict.fromkeys(found) if title and random.random() < 0.6]
        return _framed(PLACES, "", places, random)

    def _place(self, name: str, text: str = "") -> str | None:
        """The title of the place of this name: one in a region that the text names, or else the best known."""
        kb = self.kb
        titles = {entity: kb.title(entity) for entity in islice(kb.entities_of_form(fold(name)), 40)}
        local = (title for title in titles.values() if title.startswith(f"{name}, ") and title[len(name) + 2 :] in text)
        known = (t for e, t in islice(titles.items(), 1) if stem_of(t) == name and PLACE.search(kb.description(e)[:50]))
        return next(local, None) or next(known, None)

    def _shortened(self, name: str, peers: Peers, random: Random) -> str:
        if peers.usage.by_place and random.random() < 0.75:
            for start in _starts(name):
                forms = map(fold, (f"{start} University", f"University of {start}"))
                if self._place(start) or any(map(self.kb.entities_of_form, forms)):
                    return start
        if name[:1].isdigit() and peers.rest.endswith(("season", "team", "election")) and random.random() < 0.4:
            return f"{name} {peers.rest.split()[-1].replace('team', 'season')}"
        return name.lower() if peers.usage.common else name


def _starts(name: str) -> Iterator[str]:
    """The longest first."""
    words = name.split()
    return (" ".join(words[:count]) for count in range(len(words), 0, -1))


def _telling(peers: Peers) -> list[str]:
    """The shared words of the titles that no reader could guess, as one can `F.C.`."""
    words = (word for word in re.sub(r"[(),]", "", peers.rest).split() if word.lower() not in _UNSAID)
    return [word for word in words if not (word.isupper() and word.endswith(("C", ".")))]


def _framed(usage: Usage, kind: str, mentions: list[tuple[str, str]], random: Random) -> Iterator[list[Piece]]:
    """Sentences, each with one of the mentions or several."""
    while mentions:
        count, noun = random.choice((1, 1, 1, 2, 3, 6)), kind.lower() if random.random() < 0.7 else kind
        frame = random.choice(usage.frames.split("|")).replace("{kind}", noun)
        before, after = frame.replace("{kinds}", re.sub("y$", "ie", noun) + "s").split("{}")
        yield [before, *series(mentions[:count]), after]
        mentions = mentions[count:]
