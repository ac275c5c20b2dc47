"""Shorter contexts: many of users' texts are a paragraph, a sentence or a few words."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from random import Random

from genel.documents import Document, Mention
from genel.training.augment.noise import rewrite

_SENTENCE_END = re.compile(r"\n+|(?<=[a-z]{3}[.!?]) (?=[A-Z])")
_PUNCTUATION = re.compile(r'[.,;:()"]')
_MOST_WORDS = 4  # on either side of a fragment's mention


def excerpt(document: Document, first: int, last: int) -> Document:
    """These characters, with the mentions that lie within them."""
    inside = (mention for mention in document.mentions if first <= mention.start and mention.end <= last)
    mentions = tuple(Mention(m.start - first, m.end - first, m.title) for m in inside)
    return Document(document.id, document.text[first:last], mentions)


def passage_around(document: Document, mention: Mention, characters: int) -> Document:
    """From the start of the mention's line: whole lines, until there are so many characters."""
    first = document.text.rfind("\n", 0, mention.start) + 1
    last = document.text.find("\n", max(first + characters, mention.end))
    return excerpt(document, first, len(document.text) if last < 0 else last)


def sentences_of(document: Document) -> Iterator[Document]:
    """Each sentence that has a mention, as a text of its own."""
    ends = [end.end() for end in _SENTENCE_END.finditer(document.text)]
    sentences = (excerpt(document, *pair) for pair in pairwise([0, *ends, len(document.text)]))
    return (sentence for sentence in sentences if sentence.mentions)


def fragment_of(document: Document, mention: Mention, random: Random) -> Document:
    """The mention among a few of its words; half the time as a search query, in lower case and unpunctuated."""
    before = document.text[: mention.start].rsplit(" ", random.randint(0, _MOST_WORDS) + 1)
    after = document.text[mention.end :].split(" ", random.randint(0, _MOST_WORDS) + 1)
    first = len(before[0]) + 1 if len(before) > 1 else 0
    fragment = excerpt(document, first, len(document.text) - (len(after[-1]) + 1 if len(after) > 1 else 0))
    if random.random() < 0.5:
        return fragment
    return rewrite(
        fragment, lambda words, title: (words.lower(), title), lambda text: _PUNCTUATION.sub("", text.lower())
    )


def thin_out(document: Document, share: float, random: Random) -> Document:
    """Keep about `share` of the mentions, and at least one."""
    kept = [mention for mention in document.mentions if random.random() < share]
    return replace(document, mentions=tuple(kept or [random.choice(document.mentions)]))
