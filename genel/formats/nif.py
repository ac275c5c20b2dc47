"""NIF in Turtle, as GERBIL exchanges it."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO
from urllib.parse import quote, unquote

from genel.documents import Document, Link, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats.ids import DistinctIds
from genel.formats.labels import entity_or_none, labelled
from genel.formats.offsets import aligned
from genel.formats.text import read_lines
from genel.kb.titles import is_wikipedia_url, web_address
from genel.runtime.extras import needing

with needing("nif"):
    from rdflib import OWL, RDF, XSD, Graph, Literal, Namespace, URIRef
    from rdflib.term import Node

NIF = Namespace("http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#")
ITS = Namespace("http://www.w3.org/2005/11/its/rdf#")
_NOT_IN_WIKI = "http://aksw.org/notInWiki/"
_UNNAMED = "http://example.org/document/"  # for an id that is no URI
_NO_URL = "urn:genel:entity:"  # and its id, for an entity that has no URL
_OKE = "http://www.ontologydesignpatterns.org/data/oke-challenge/"  # in a KB only by owl:sameAs
_STRUCTURE = {NIF[name] for name in ("Context", "Paragraph", "Sentence", "Title", "Word")}
_START = re.compile(r"(char=|offset_)(\d+)")
_ILLEGAL = re.compile(r'[\x00-\x20<>"{}|\\^`]|%(?![0-9A-Fa-f]{2})')
logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # published corpora have URIs with quotes in them


def read(path: Path) -> Iterator[Document]:
    text = "".join(read_lines(path))
    try:
        return iter(parse(text))
    except GenelError as error:
        raise GenelError(f"{path}: {error}") from None


def parse(turtle: str) -> list[Document]:
    """The contexts, in the natural order of their URIs. One with no mentions is raw."""
    try:
        graph = Graph().parse(data=turtle, format="turtle", publicID=_UNNAMED)
    except Exception as error:  # rdflib raises whatever its parser runs into
        raise GenelError(f"not Turtle: {' '.join(str(error).split())[:200]}") from None
    phrases: dict[Node, list[Node]] = {each: [] for each in sorted(set(graph.subjects(NIF.isString)), key=_natural)}
    if not phrases:
        raise GenelError("no context has a nif:isString, so this is not NIF")
    contexts = Counter(map(_base, phrases))
    alone = {_base(context): context for context in phrases if contexts[_base(context)] == 1}
    for node, named in graph.subject_objects(NIF.referenceContext):
        if _is_mention(graph, node):
            # Published corpora get the end of a context's URI wrong.
            if (context := named if named in phrases else alone.get(_base(named))) is None:
                raise GenelError(f"{node}: its context {named} has no nif:isString")
            phrases[context].append(node)
    documents = []
    for context, nodes in phrases.items():
        try:
            documents.append(_document(graph, context, nodes, _id(context, _base(context) in alone)))
        except GenelError as error:
            raise GenelError(f"{context}: {error}") from None
    return documents


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    graph, distinct = Graph(), DistinctIds()
    graph.bind("nif", NIF)
    graph.bind("itsrdf", ITS)
    for result in results:
        id, text, origin = str(result.document.id), result.document.text, result.document.origin
        base, _, fragment = _escaped(id if re.match(r"[a-z]+:", id) else _UNNAMED + quote(id)).partition("#")
        if fragment:  # a context that was read under this very URI
            context = URIRef(distinct(f"{base}#{fragment.replace('#', '%23')}"))
        else:
            context = URIRef(distinct(f"{(base := distinct(base))}#char=0,{len(text)}"))
        scheme, first = _position(context)
        _add_string(graph, context, first, first + len(text), NIF.Context)
        graph.add((context, NIF.isString, Literal(text, datatype=XSD.string)))
        for link in result.links:
            ends = map(str, (first + link.start, first + link.end))
            phrase = URIRef(distinct(f"{base}#{scheme}{(',' if scheme == 'char=' else '_').join(ends)}"))
            _add_string(graph, phrase, origin + link.start, origin + link.end, NIF.Phrase)
            graph.add((phrase, NIF.anchorOf, Literal(words := text[link.start : link.end], datatype=XSD.string)))
            graph.add((phrase, NIF.referenceContext, context))
            graph.add((phrase, ITS.taIdentRef, URIRef(_entity_uri(link, words))))
            graph.add((phrase, ITS.taConfidence, Literal(link.score, datatype=XSD.double)))
    file.write(graph.serialize(format="turtle"))


def _id(context: Node, alone: bool) -> str:
    """The document's URI, if that of its context can be made again from it."""
    if "#" in str(context) and not (alone and "#char=0," in str(context)):
        return str(context)
    base = _base(context)
    return unquote(base.removeprefix(_UNNAMED)) if base.startswith(_UNNAMED) else base


def _document(graph: Graph, context: Node, nodes: list[Node], id: str) -> Document:
    """In a context that starts after 0, tools count from its start or from that of the whole text."""
    text, *more = {str(each) for each in graph.objects(context, NIF.isString)}
    if more:
        raise GenelError("has several texts; give each context a URI of its own")
    mentions = [_mention(graph, node) for node in nodes]
    quotes = [str(graph.value(node, NIF.anchorOf) or "") for node in nodes]
    begin = str(graph.value(context, NIF.beginIndex))
    first = int(begin) if begin.isdecimal() else _position(context)[1]
    origins = [first, 0] if first and mentions and all(mention.start >= first for mention in mentions) else [0]
    readings = {
        origin: [replace(m, start=m.start - origin, end=m.end - origin) for m in mentions] for origin in origins
    }
    origin, placed = origins[0], tuple(readings[origins[0]])  # where no anchor fits, the offsets hold
    for option, reading in readings.items():
        with suppress(GenelError):
            origin, placed = option, aligned(text, reading, quotes)
            break
    return Document(id, text, tuple(sorted(placed, key=lambda m: (m.start, m.end))), raw=not placed, origin=origin)


def _is_mention(graph: Graph, node: Node) -> bool:
    kinds = set(graph.objects(node, RDF.type))
    return bool(_references(graph, node)) or NIF.Phrase in kinds or not kinds & _STRUCTURE


def _mention(graph: Graph, node: Node) -> Mention:
    try:
        start, end = (int(str(graph.value(node, key))) for key in (NIF.beginIndex, NIF.endIndex))
    except ValueError:
        raise GenelError(f"{node} needs a whole nif:beginIndex and nif:endIndex") from None
    mention = Mention(start, end)
    if not (references := _references(graph, node)):
        return mention
    same = {str(each) for own in references for each in graph.objects(own, (OWL.sameAs | ~OWL.sameAs) * "*")}
    uris = [uri for uri in same if entity_or_none(uri) and not uri.startswith(_OKE)]
    best = min(uris, key=lambda uri: (not is_wikipedia_url(uri), "wikidata.org/" not in uri, uri), default="")
    if best.startswith(_NO_URL):
        return labelled(mention, id := unquote(best.removeprefix(_NO_URL)), id)
    return labelled(mention, best)


def _references(graph: Graph, node: Node) -> list[Node]:
    """NIF 2.1 may keep them in a unit of their own."""
    return list(graph.objects(node, ITS.taIdentRef | NIF.annotationUnit / ITS.taIdentRef))


def _entity_uri(link: Link, words: str) -> str:
    if link.title is None:
        return _NOT_IN_WIKI + quote("_".join(words.split()))
    return _escaped(web_address(link.title, link.url) or _NO_URL + quote(link.entity_id or link.title))


def _add_string(graph: Graph, node: URIRef, start: int, end: int, kind: URIRef) -> None:
    for each in (NIF.String, NIF.RFC5147String if _position(node)[0] == "char=" else NIF.OffsetBasedString, kind):
        graph.add((node, RDF.type, each))
    graph.add((node, NIF.beginIndex, Literal(start, datatype=XSD.nonNegativeInteger)))
    graph.add((node, NIF.endIndex, Literal(end, datatype=XSD.nonNegativeInteger)))


def _base(node: Node) -> str:
    return str(node).partition("#")[0]


def _position(node: Node) -> tuple[str, int]:
    """The scheme of the URI's fragment, and the offset at which it starts."""
    found = _START.match(str(node).partition("#")[2])
    return (found[1], int(found[2])) if found else ("char=", 0)


def _escaped(uri: str) -> str:
    return _ILLEGAL.sub(lambda found: quote(found[0]), uri)


def _natural(node: Node) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(node))]
