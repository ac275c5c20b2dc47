"""How titles are spelled: as URLs, without their qualifier, and folded for loose matching."""

import re
import unicodedata
from urllib.parse import quote, unquote

URL_PREFIX = "http://en.wikipedia.org/wiki/"
NOT_FOUND = "NOT_FOUND"

_URL = re.compile(
    r"https?://(?:en\.(?:m\.)?wikipedia\.org/wiki|(?:en\.)?dbpedia\.org/(?:resource|page))/", re.IGNORECASE
)
_RESERVED = re.compile(r'[%?#"<>\\^`\[\]{|}]')
_WIKIDATA = re.compile(r"(?:https?://(?:www\.|m\.)?wikidata\.org/(?:entity|wiki)/(?:Special:\w+/)?|wd:)?(Q\d+)/?")
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())  # for speed, with `bytes.translate`
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})


def normalise(name: str) -> str:
    """Composed accents, and single spaces in place of other white space."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def tidy(name: str) -> str:
    """As Wikipedia reads a title, in which an underscore is a space."""
    return normalise(name.replace("_", " "))


def url_of(title: str) -> str:
    return URL_PREFIX + title.replace(" ", "_")


def web_address(title: str | None, url: str | None) -> str | None:
    """A link's URL for a browser. That of a title spells it as it stands, though it may hold `%`, `?` or `#`."""
    return _RESERVED.sub(lambda found: quote(found[0]), url) if url and title and url == url_of(title) else url


def is_wikipedia_url(url: str) -> bool:
    return bool(_URL.match(url))


def wikidata_id(reference: str) -> str | None:
    """`Q90`, from itself or from any of its URLs."""
    found = _WIKIDATA.fullmatch(reference.strip())
    return found[1] if found else None


def spellings(title_or_url: str) -> tuple[str, ...]:
    """The titles that a title or URL may mean, the most literal first: `100%25` can be a title as it stands."""
    literal = _URL.sub("", title_or_url.strip(), count=1)
    decoded = tidy(unquote(literal))
    return tidy(literal), decoded, capitalised(decoded)


def capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def unqualified(title: str) -> str:
    """`Python (genus)` gives `Python`."""
    return (title.rpartition(" (")[0] or title) if title.endswith(")") else title


def base_name(title: str) -> str:
    """Without a qualifier, or a place after a comma: `Columbus, Ohio` gives `Columbus`."""
    return unqualified(title).partition(", ")[0] or title


def fold(name: str) -> str:
    """A name's form: no case, accents, spaces or punctuation, so that `AL-JAZEERA` meets `Al Jazeera`."""
    if name.isascii():
        return name.encode().translate(None, ASCII_MARKS).lower().decode() or name
    plain = unicodedata.normalize("NFKD", name).casefold().translate(_UNDECOMPOSED)
    return plain if plain.isalnum() else NOT_ALPHANUMERIC.sub("", plain) or plain
