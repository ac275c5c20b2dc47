"""Excerpts of linked articles, set as people also write: in single sentences, chat, headlines and search queries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

import numpy as np

from genel.documents import Document
from genel.kb.titles import capitalised
from genel.kb.words import STOP_WORDS
from genel.tagging.network import CONCEPT_TAGS
from genel.tagging.words import Word, split_words
from genel.training.tagger.articles import Articles
from genel.training.tagger.labels import WeakLabels

Text = tuple[list[Word], np.ndarray]  # with the tags that each word may have
_CHARACTERS = {"passage": 1300, "sentences": 900, "phrases": 400}  # at least, to the end of a line
_UNTYPED = STOP_WORDS | {"is", "was", "were", "as", "with", "from", "that", "which", "it", "his", "her", *",.;:()\"'"}
_CHAT = (
    "lol|lmao|haha|omg|wtf|tbh|imo|btw|idk|fyi|smh|ugh|wow|yeah|yep|nope|nah|ok|okay|hey|hi|hello|thanks|thx|pls|"
    "please|sorry|guys|bro|dude|gonna|wanna|u|ur|I|i think|I love|my|we|you|can you|anyone|just|so|rn|asap|RT|!!|??|"
    "...|:)|😂|🔥|👍|who is|what is|where is|when did|why does|how to|how much|best|cheap|free|near me|vs|review|online"
)


@dataclass(frozen=True)
class Excerpts:
    files: Sequence[Articles]  # which get equal shares, so that a small one of news counts
    labels: WeakLabels

    def sample(self, random: Random) -> Iterator[Text]:
        """Without end."""
        while True:
            file = random.choice(self.files)
            article = file[random.randrange(file.split)]
            for form, characters in _CHARACTERS.items():
                excerpt = _lines(article, characters, random)
                if words := split_words(excerpt.text):
                    allowed = self.labels.allowed(excerpt, words, str(article.extra.get("page") or ""))
                    yield from _in_form(form, words, allowed, random)


def _in_form(form: str, words: list[Word], allowed: np.ndarray, random: Random) -> Iterator[Text]:
    if form == "passage":
        yield _recased(words, 0.2, random), _opened(allowed)
        return
    for start, end in pairwise([0, *_cuts(words, allowed, form, random), len(words)]):
        own, tags = _informal(words[start:end], _opened(allowed[start:end]), form == "phrases", random)
        yield _recased(own, 0.65 if form == "phrases" else 0.35, random), tags


def _cuts(words: list[Word], allowed: np.ndarray, form: str, random: Random) -> Iterator[int]:
    """Between sentences, or anywhere but inside a concept or what may be a name."""
    joined = (allowed[:, 2:-CONCEPT_TAGS:2].any(1) | ~allowed[:, -CONCEPT_TAGS:-1].any(1)).tolist()
    for place, word in enumerate(words[2:], 2):
        ended = word.gap == "\n" or (words[place - 1].text == "." and words[place - 2].text.islower())
        if word.gap and (ended or (form == "phrases" and not joined[place] and random.random() < 0.15)):
            yield place


def _opened(allowed: np.ndarray) -> np.ndarray:
    """No text starts inside a span."""
    allowed = allowed.copy()
    allowed[0, 2:-CONCEPT_TAGS:2] = allowed[0, -1] = False
    return allowed


def _lines(document: Document, characters: int, random: Random) -> Document:
    text = document.text
    start = text.rfind("\n", 0, random.randrange(max(len(text) - characters, 1))) + 1
    end = (text + "\n").find("\n", min(start + characters, len(text)))
    inside = (m for m in document.mentions if start <= m.start and m.end <= end)
    return Document(0, text[start:end], tuple(replace(m, start=m.start - start, end=m.end - start) for m in inside))


def _informal(words: list[Word], allowed: np.ndarray, query: bool, random: Random) -> Text:
    """Without the full stop or all small words, and with words of chat or a hashtag, each at times."""
    free, rows = (allowed[:, 0] & allowed[:, -CONCEPT_TAGS]).tolist(), list(range(len(words)))
    dropped = _UNTYPED if query and random.random() < 0.6 else {"."} if random.random() < 0.3 else set()
    rows = [row for row in rows if not (free[row] and words[row].text in dropped)] or rows
    words = [words[row] if row - 1 == last else words[row]._replace(gap=" ") for last, row in pairwise([-2, *rows])]
    if random.random() < 0.1:
        words, rows = _with_hashtag(words, rows, allowed[rows, :-CONCEPT_TAGS], random)
    if random.random() < 0.3:
        gaps = [place for place, row in enumerate(rows) if row >= 0 and free[row] and words[place].gap]
        place = random.choice([0, len(rows), random.choice(gaps or [0])])
        added = split_words(random.choice(_CHAT.split("|")))
        words[place:place], rows[place:place] = added, [-1] * len(added)
    outside = np.zeros(allowed.shape[1], bool)  # the row -1
    outside[[0, -CONCEPT_TAGS]] = True
    return words, np.vstack([allowed, outside])[rows]


def _with_hashtag(
    words: list[Word], rows: list[int], names: np.ndarray, random: Random
) -> tuple[list[Word], list[int]]:
    """A name whose ends are known becomes one word, after `#` or `@`."""
    begins, inside = names[:, 1::2].any(1), np.r_[names[:, 2::2].any(1), False]
    if not (starts := np.flatnonzero(begins & ~inside[:-1] & ~names[:, 0]).tolist()):
        return words, rows
    start = random.choice(starts)
    end = start + 1 + int(inside[start + 1 :].argmin())
    joined = "".join(word.text for word in words[start:end] if word.text.isalnum())
    tag = split_words(random.choice("#@") + random.choice((joined, joined.lower())))
    if len(tag) != 2 or names[start:end, 0].any():
        return words, rows
    return [*words[:start], *tag, *words[end:]], [*rows[:start], -1, rows[start], *rows[end:]]


def _recased(words: list[Word], lower: float, random: Random) -> list[Word]:
    """`lower` is the chance of lower case, which may spare acronyms. Some texts get a headline's capitals."""
    if (chance := random.random()) < lower:
        spared = chance < lower / 3
        words = [w if spared and w.text.isupper() else Word(w.start, w.end, w.text.lower(), w.gap) for w in words]
    elif chance > 0.94 and len(words) < 40:
        words = [w if w.text in STOP_WORDS else w._replace(text=capitalised(w.text)) for w in words]
    if random.random() < (0.2 if chance < lower else 0.8):
        words = [words[0]._replace(text=capitalised(words[0].text)), *words[1:]]
    return words
