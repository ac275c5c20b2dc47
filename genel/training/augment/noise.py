"""Mentions as people type them: in another case, without accents, with a typo."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from random import Random
from string import ascii_lowercase

from genel.documents import Document, Mention

Piece = str | tuple[str, str | None]  # plain text, or a mention's words and its title
_LOOSE_PUNCTUATION = re.compile(r" (?=[.,;:!?)%]|'s\b|n't\b)|(?<=[($]) ")


def compose(id: str | int, pieces: Iterable[Piece]) -> Document:
    texts, mentions, length = [], [], 0
    for piece in pieces:
        text = piece if isinstance(piece, str) else piece[0]
        if not isinstance(piece, str):
            mentions.append(Mention(length, length + len(text), piece[1]))
        texts.append(text)
        length += len(text)
    return Document(id, "".join(texts), tuple(mentions))


def rewrite(document: Document, mention: Callable[[str, str], Piece], text: Callable[[str], str] = str) -> Document:
    """Replace each mention, given its words and title, and the text between. Of overlapping ones, the first stays."""
    pieces: list[Piece] = []
    end = 0
    for old in sorted(document.mentions, key=lambda old: old.start):
        if old.start >= end:
            pieces += text(document.text[end : old.start]), mention(document.surface(old), str(old.title))
            end = old.end
    return compose(document.id, [*pieces, text(document.text[end:])])


def typo(name: str, random: Random) -> str:
    """One letter lost, added, replaced or swapped with the next, in a name of five letters or more."""
    letters = [place for place, character in enumerate(name) if character.isalpha()]
    if len(letters) < 5:
        return name
    while True:
        place, letter = random.choice(letters), random.choice(ascii_lowercase)
        head, here, tail = name[:place], name[place], name[place + 1 :]
        letter = letter.upper() if here.isupper() else letter
        edit = random.choice((tail, here + letter + tail, letter + tail, tail[:1] + here + tail[1:]))
        if (changed := (head + edit).strip()) != name:
            return changed


def unaccented(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)).strip() or name


def add_noise(document: Document, rate: float, random: Random) -> Document:
    """Disturb about `rate` of the mentions, the same words in the same way, and vary how the text is set."""
    if not rate:
        return document
    changes: list[Callable[[str], str]] = [str.lower, str.lower, str.upper, *[lambda name: typo(name, random)] * 3]
    all_lower = random.random() < rate / 3
    natural = random.random() < 0.5  # corpora come with spaces around punctuation, and other text does not
    written: dict[str, str] = {}

    def mention(words: str, title: str) -> Piece:
        if words not in written:
            written[words] = unaccented(words) if random.random() < 0.5 else words
            if random.random() < rate:
                written[words] = random.choice(changes)(written[words])
        return written[words].lower() if all_lower else written[words], title

    def text(piece: str) -> str:
        piece = _LOOSE_PUNCTUATION.sub("", piece) if natural else piece
        return piece.lower() if all_lower else piece

    return rewrite(document, mention, text)
