"""The spaCy component `genel`, which links `doc.ents`."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import TYPE_CHECKING, Any

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.runtime.extras import needing

with needing("spacy"):
    from spacy.language import Language
    from spacy.tokens import Doc, Span

if TYPE_CHECKING:
    from genel.linker import Linker

NIL = "NIL"  # as spaCy's own linker has it
_NUMERIC = ("CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME")
_DEFAULTS: dict[str, Any] = {
    "model": None,
    "kb": None,
    "threshold": "open",
    "skip_labels": list(_NUMERIC),
    "options": {},
    "extension": "link",
}
_PLAIN = (None, None, None, None)  # an extension with no default, method, getter or setter


class LinkerComponent:
    def __init__(self, linker: Linker, skip_labels: Iterable[str], extension: str) -> None:
        self.linker, self.skip_labels, self.extension = linker, frozenset(skip_labels), extension

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Batches are cut by tokens, whatever `batch_size` is."""
        from genel.formats.jsonl import link_record

        _register(self.extension)  # a component that was unpickled has not
        docs, ahead = tee(docs)
        mentions = ((doc.text, tuple(Mention(e.start_char, e.end_char) for e in self._asked(doc))) for doc in ahead)
        for doc, links in zip(docs, self.linker.link_documents(Document(0, *pair) for pair in mentions)):
            for entity, link in zip(self._asked(doc), links):
                if (held := entity._.get(self.extension)) and not (isinstance(held, dict) and "beam_score" in held):
                    raise _taken(self.extension)
                for token in entity:
                    token.ent_kb_id_ = link.entity_id or link.title or NIL
                entity.kb_id_ = entity[0].ent_kb_id_  # an extension's value is filed under the span's kb_id too
                entity._.set(self.extension, link_record(link))
            yield doc

    def _asked(self, doc: Doc) -> list[Span]:
        return [entity for entity in doc.ents if entity.label_ not in self.skip_labels and entity.text.strip()]


@Language.factory("genel", default_config=_DEFAULTS, requires=["doc.ents"], assigns=["token.ent_kb_id"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    kb: str | list[str] | None,
    threshold: float | str,
    skip_labels: list[str],
    options: dict[str, Any],
    extension: str,
) -> LinkerComponent:
    from genel.linker import Linker  # spaCy imports this module for every pipeline, and torch is slow to import

    _register(extension)
    return LinkerComponent(Linker.load(model, kb, threshold=threshold, **options), skip_labels, extension)


def _register(extension: str) -> None:
    if not Span.has_extension(extension):
        Span.set_extension(extension, default=None)
    elif Span.get_extension(extension) != _PLAIN:
        raise _taken(extension)


def _taken(extension: str) -> GenelError:
    return GenelError(f'other code uses Span._.{extension}; add genel with config={{"extension": "ANOTHER_NAME"}}')
