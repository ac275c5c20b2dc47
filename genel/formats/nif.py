"""NIF in Turtle, as GERBIL exchanges it."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO
from urllib.parse import quote, unquote

from genel.documents import Document, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats.text import read_lines
from genel.runtime.extras import needing

with needing("nif"):
    from rdflib import RDF, XSD, Graph, Literal, Namespace, URIRef
    from rdflib.term import Node

NIF = Namespace("http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#")
ITS = Namespace("http://www.w3.org/2005/11/its/rdf#")
_NOT_IN_WIKI = "http://aksw.org/notInWiki/"
_UNNAMED = "http://example.org/document/"  # for an id that is no URI
_STRUCTURE = {NIF[name] for name in ("Context", "Paragraph", "Sentence", "Title", "Word")}
_BROWSABLE = re.compile(r"https?://(dbpedia\.org|en\.wikipedia\.org)/")
_ILLEGAL = re.compile(r'[\x00-\x20<>"{}|\\^`]')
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
    documents = []
    for context in sorted(set(graph.subjects(NIF.isString)), key=_natural):
        spans = (_mention(graph, node) for node in graph.subjects(NIF.referenceContext, context))
        mentions = sorted(filter(None, spans), key=lambda mention: (mention.start, mention.end))
        id = str(context).partition("#char=")[0]
        id = unquote(id.removeprefix(_UNNAMED)) if id.startswith(_UNNAMED) else id
        try:
            documents.append(Document(id, str(graph.value(context, NIF.isString)), tuple(mentions), raw=not mentions))
        except GenelError as error:
            raise GenelError(f"{context}: {error}") from None
    if not documents:
        raise GenelError("no context has a nif:isString, so this is not NIF")
    return documents


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    graph = Graph()
    graph.bind("nif", NIF)
    graph.bind("itsrdf", ITS)
    for result in results:
        id, text = str(result.document.id), result.document.text
        base = id if re.match(r"[a-z]+:", id) else _UNNAMED + quote(id)
        context = _add_string(graph, base, 0, len(text), NIF.Context)
        graph.add((context, NIF.isString, Literal(text, datatype=XSD.string)))
        for link in result.links:
            phrase, words = _add_string(graph, base, link.start, link.end, NIF.Phrase), text[link.start : link.end]
            graph.add((phrase, NIF.anchorOf, Literal(words, datatype=XSD.string)))
            graph.add((phrase, NIF.referenceContext, context))
            graph.add((phrase, ITS.taIdentRef, _uri(link.url or _NOT_IN_WIKI + quote("_".join(words.split())))))
            graph.add((phrase, ITS.taConfidence, Literal(link.score, datatype=XSD.double)))
    file.write(graph.serialize(format="turtle"))


def _mention(graph: Graph, node: Node) -> Mention | None:
    references = sorted(map(str, graph.objects(node, ITS.taIdentRef)), key=lambda uri: (not _BROWSABLE.match(uri), uri))
    kinds = set(graph.objects(node, RDF.type))
    if not references and kinds & _STRUCTURE and NIF.Phrase not in kinds:
        return None
    try:
        start, end = (int(str(graph.value(node, key))) for key in (NIF.beginIndex, NIF.endIndex))
    except ValueError:
        raise GenelError(f"{node}: needs a whole nif:beginIndex and nif:endIndex") from None
    return Mention(start, end, next((uri for uri in references if "/notinwiki/" not in uri.lower()), None))


def _add_string(graph: Graph, base: str, start: int, end: int, kind: URIRef) -> URIRef:
    node = _uri(f"{base}#char={start},{end}")
    for each in (NIF.String, NIF.RFC5147String, kind):
        graph.add((node, RDF.type, each))
    graph.add((node, NIF.beginIndex, Literal(start, datatype=XSD.nonNegativeInteger)))
    graph.add((node, NIF.endIndex, Literal(end, datatype=XSD.nonNegativeInteger)))
    return node


def _uri(text: str) -> URIRef:
    return URIRef(_ILLEGAL.sub(lambda found: quote(found[0]), text))


def _natural(node: Node) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(node))]
