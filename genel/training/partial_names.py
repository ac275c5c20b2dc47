"""Names that are part of a title, whose other words stand elsewhere in the text."""

import re
from random import Random

from genel.kb.index import KnowledgeBase
from genel.kb.titles import label_of

_MINOR = frozenset(("of", "the", "in", "at", "and", "for", "on", "to"))
_INVERTED = re.compile(r"(?:(?P<owner>[A-Z].*) )?(?P<head>[A-Z]\w+) (?:of|for) (?:the )?(?P<subject>[A-Z][\w ]+)")
_BODIES = ("Department", "Ministry", "Minister", "Secretary", "Office", "Council", "University", "Bank", "Parliament")
_LEGAL = re.compile(r",? (?:Inc\.|Corporation|Company|Group|plc|Holdings|Limited)$")
# A year, a run of capitalised words, or a run of others.
_PART = re.compile(
    r"\d{4}\S*|\b[A-Z]\S*(?: [A-Z]\S*)*|\b(?:of|the|in|at|and|for|on|to)\b|\b[a-z]\S*(?: (?!of |in |at )[a-z]\S*)*"
)
_WORK = re.compile(r"^(The|An?|I) |\b(album|song|single|film|novel|book|TV|television series|video game)\b")
_SUFFIXES = (" Inc.", " Inc", " Corp.", " Corp", " Co.", " Co", " Ltd", ", Inc.")


def split_title(kb: KnowledgeBase, entity: int, random: Random) -> tuple[str, list[str]] | None:
    """A name for the entity, and the phrases of its title that the name leaves out."""
    title, description = kb.title(entity), kb.description(entity)
    if _WORK.search(f"{title} {description[:80]}"):
        return None
    label = label_of(title)
    place, _, region = label.partition(", ")
    rest = [*region.split(", "), title.removeprefix(label).strip(" ()")]
    words = place.split()
    if _LEGAL.search(label) or re.search(r"\b(company|corporation|manufacturer|retailer)\b", description[:80]):
        name, rest = _LEGAL.sub("", label).removeprefix("The ") + random.choice(_SUFFIXES), []
    elif (found := _INVERTED.fullmatch(place)) and random.random() < 0.5 and found["head"] in _BODIES:
        name, rest = f"{found['subject']} {found['head']}", [found["owner"], *rest]
    elif region and len(words) > 1 and words[-1] in ("Township", "County"):
        name = " ".join(words[:-1])
    elif len(parts := [part for part in _PART.findall(place) if part not in _MINOR]) > 1:
        proper = [part for part in parts if part[0].isdigit() or _is_well_known(kb, part)]
        if parts[0][0].isdigit() and random.random() < 0.6:  # an event without its year
            name, rest = place.removeprefix(parts[0]).strip(), [parts[0], *rest]
        elif proper and (" " in (name := random.choice(proper)) or name != parts[0] or len(parts[1].split()) > 1):
            rest += [_thinned(part, random) for part in parts if part != name]
        else:
            return None
    elif len(words) == 3 and words[1].endswith(".") and description:  # no middle initial
        name = f"{words[0]} {words[2]}"
    elif len(words) == 2 and description and random.random() < 0.1:  # a hashtag or a handle
        name = random.choice((str, str.lower))("".join(words))
    else:
        return None
    return name, [phrase for phrase in rest if phrase]


def _is_well_known(kb: KnowledgeBase, name: str) -> bool:
    entity = kb.entity(name) if name[0].isupper() else None
    return entity is not None and kb.prominence[entity] > 3


def _thinned(phrase: str, random: Random) -> str:
    """A text seldom spells out all of `national rugby union team`."""
    return " ".join(word for word in phrase.split() if word[0].isupper() or random.random() < 0.75)
