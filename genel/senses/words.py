"""Finds a word in a sentence, however it is inflected."""

import re
import unicodedata

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.kb.words import WORD
from genel.runtime.extras import needing

with needing("senses"):
    from simplemma import lemmatize

_FUNCTION_WORDS = re.compile(
    "an?|the|this|that|these|those|some|any|no|not|all|each|every|both|such|other|more|most|very|too|also|just|only"
    "|i|me|my|you|your|he|him|his|she|her|it|its|we|us|our|they|them|their|\\w+sel(f|ves)"
    "|who|whom|whose|which|what|when|where|why|how|there|here|then|than|and|or|but|nor|so|if|as|because|while"
    "|of|in|on|at|to|for|from|by|with|without|about|into|onto|over|under|up|down|out|off|after|before|between|through"
    "|be|am|is|are|was|were|been|being|have|has|had|do|does|did|would|shall|should|could|might|must"
    "|\\w|ll|re|ve|(do|does|did|is|was|are|were|has|have|could|would|should)n|\\d+"
)
_ENDINGS = (("s", ""), ("ves", "f"), ("ves", "fe"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))
# Past tenses that are also words of their own, which is what the dictionary takes them for.
_PASTS = (
    "bit:bite bore:bear bound:bind broke:break drove:drive fell:fall felt:feel found:find ground:grind lay:lie "
    "left:leave rose:rise saw:see shook:shake shot:shoot spoke:speak stole:steal thought:think wound:wind"
)
_PRESENT = dict(pair.split(":") for pair in _PASTS.split())


def find_use(word: str, sentence: str) -> Document:
    """The sentence, with the word's first use as its mention. The very spelling is preferred to an inflection."""
    wanted, tokens = WORD.findall(word), list(WORD.finditer(sentence))
    runs = [tokens[first : first + len(wanted)] for first in range(len(tokens) - len(wanted) + 1)] if wanted else []
    for forms in (lambda token: {_plain(token)}, _forms):
        for run in runs:
            if all(forms(token[0]) & forms(part) for token, part in zip(run, wanted)):
                return Document("0", sentence, (Mention(run[0].start(), run[-1].end()),))
    raise GenelError(f"{word!r} is not in the sentence {sentence[:80]!r}, in any form")


def shared_words(first: str, second: str) -> list[str]:
    """The content words of the first sentence, once each, that the second has in some form."""
    theirs = {form for token in _content_words(second) for form in _forms(token)}
    shared = []
    for token in _content_words(first):
        if _forms(token) & theirs:
            shared.append(token)
            theirs -= _forms(token)
    return shared


def _content_words(sentence: str) -> list[str]:
    return [token for token in WORD.findall(sentence) if not _FUNCTION_WORDS.fullmatch(_plain(token))]


def _plain(token: str) -> str:
    return unicodedata.normalize("NFC", token).casefold()


def _forms(token: str) -> set[str]:
    """A dictionary has one lemma for `leaves`, and takes `meeting` for one, so regular endings come off as well."""
    word = _plain(token)
    stems = (word.removesuffix(ending) + base for ending, base in _ENDINGS if word.endswith(ending))
    doubled = re.sub(r"(\w)\1ing$|(x)ing$", r"\1\2", word)  # `cutting`, `fixing`
    return {
        word,
        doubled,
        _PRESENT.get(word, word),
        lemmatize(word, "en").casefold(),
        *(stem for stem in stems if len(stem) > 3),
    }
