"""Which spans of raw text get linked: they are proposed before linking, and chosen after it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from genel.candidates.lookup import Lexicon
from genel.documents import Document, Link, Mention
from genel.errors import GenelError
from genel.inference.own_names import OwnNames
from genel.kb.words import key_words
from genel.tagging.finder import CONCEPT, disjoint
from genel.tagging.tagger import Tagger

KINDS = ("names", "concepts", "all")
# What is left of an overlapping span's probability, beside a name and beside a concept that a KB has.
_RIVAL_OF_NAME, _RIVAL_OF_CONCEPT = 0.3, 0.01
_LINKED = 0.005  # what is left of the odds against a concept, since the tagger expects only those that editors link
_SHORT = 200  # characters; a text much shorter, such as a query, is about nearly all its words
_LENGTH = 0.3  # the power of its length, by which a span's score counts against an overlapping one's


class MentionFinder:
    def __init__(self, tagger: Tagger, lexicons: Sequence[Lexicon], find: str) -> None:
        """There is a lexicon for each KB, the first preferred."""
        self.tagger, self.lexicons = tagger, lexicons
        self.find = self.check(find)
        self._own = [OwnNames(lexicon.kb, tagger.vocabulary) for lexicon in lexicons]

    def check(self, find: str) -> str:
        if (kind := check_find(find)) != "names" and not self.tagger.knows_concepts:
            raise GenelError(f"this tagger knows no concepts, so it cannot find {kind}; use the tagger `entities`")
        return kind

    def propose(self, documents: Sequence[Document]) -> list[Document]:
        """Raw documents gain mentions, which may overlap, and stay raw. The others pass unchanged."""
        proposed = list(documents)
        for concepts in (False, True):
            places = [n for n, each in enumerate(documents) if each.raw and concepts == (self._kind(each) != "names")]
            for place, spans in zip(places, self.tagger.spans([documents[n] for n in places], concepts)):
                document = documents[place]
                mentions = self._weigh(document, self._with_own_names(document, spans), concepts)
                proposed[place] = replace(document.found_to_have(mentions), raw=True)
        return proposed

    def choose(self, document: Document, links: Sequence[Link]) -> list[Link]:
        """Of the links of a document from `propose`, those that stay, in order. A concept needs an entity."""
        chances = {(mention.start, mention.end): mention.score for mention in document.mentions}

        def priority(link: Link) -> tuple[bool, float]:
            score = link.score if link.title else chances[link.start, link.end]
            return link.title is not None, score * (link.end - link.start) ** _LENGTH

        kept = disjoint((link for link in links if link.title or link.type != CONCEPT), priority)
        return [link for link in kept if self._kind(document) != "concepts" or link.type not in self.tagger.types]

    def _kind(self, document: Document) -> str:
        return self.check(document.find) if document.find else self.find

    def _with_own_names(self, document: Document, spans: list[Mention]) -> list[Mention]:
        """An own name takes the place of the spans within it. It is a mention unless a longer name runs through it."""
        if not (found := {span for own in self._own for span in own.find(document.text)}):
            return spans
        owned, joined = np.zeros(len(document.text), bool), np.zeros(len(document.text) + 1)
        for start, end in found:
            owned[start:end] = True
        types = {(span.start, span.end): span.type for span in spans if span.score > self.tagger.threshold}
        spans = [span for span in spans if not _only_lists(document.text, span, owned)]
        for span in spans:
            joined[span.start + 1 : span.end] += span.score * (span.type != CONCEPT)
        return spans + [
            Mention(
                start, end, type=types.get((start, end)), score=max(1 - max(joined.item(start), joined.item(end)), 0)
            )
            for start, end in found
        ]

    def _weigh(self, document: Document, spans: list[Mention], concepts: bool) -> Iterator[Mention]:
        """Those that are likely enough, in order. A KB's name gets the probability that it has if it is linked."""
        covered = np.zeros(len(document.text))
        for span in spans:
            covered[span.start : span.end] += span.score
        linked = _LINKED / (1 + _SHORT / max(len(document.text), 1))
        for span in sorted(spans, key=lambda span: (span.start, span.end)):
            surface, total = document.surface(span), covered[span.start : span.end].max().item()
            may_be_concept = span.type == CONCEPT or (concepts and surface.islower())
            rival = _RIVAL_OF_CONCEPT if may_be_concept else _RIVAL_OF_NAME
            plain = linked if concepts else self._share_in_lower_case(surface) if surface.islower() else 1
            against = rival * max(total - span.score, 0) + plain * max(1 - total, 0)
            score = span.score and span.score / (span.score + against)
            if score > self.tagger.threshold and self._is_name(surface):
                yield replace(span, score=score)
            elif span.score > self.tagger.threshold:
                yield span

    def _share_in_lower_case(self, surface: str) -> float:
        """Of its links. Words that editors nearly always capitalise are a name, however the writer typed them."""
        links, lower = self.lexicons[0].read(surface).links
        return (lower + 1) / (links + 1)

    def _is_name(self, surface: str) -> bool:
        readings = (lexicon.read(surface) for lexicon in self.lexicons)
        return any(reading.named or reading.inflected or reading.linked for reading in readings)


def _only_lists(text: str, span: Mention, owned: np.ndarray) -> bool:
    """Whether it holds only own names, parted by small words or punctuation. Two side by side make a new name."""
    rest = "".join(letter for letter, own in zip(text[span.start : span.end], owned[span.start : span.end]) if not own)
    return bool(owned[span.start : span.end].any()) and not rest.isspace() and not key_words(rest)


def check_find(find: str) -> str:
    if (kind := str(find).lower()) not in KINDS:
        raise GenelError(f"find must be names, concepts or all, not {find}")
    return kind
