"""The spaCy component `genel`, which links `doc.ents`."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import TYPE_CHECKING, Any

from genel.documents import Document, Mention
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
}
Span.set_extension("link", default=None, force=True)


class LinkerComponent:
    def __init__(self, linker: Linker, skip_labels: Iterable[str]) -> None:
        self.linker, self.skip_labels = linker, frozenset(skip_labels)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Batches are cut by tokens, whatever `batch_size` is."""
        from genel.formats.jsonl import link_record

        docs, ahead = tee(docs)
        mentions = ((doc.text, tuple(Mention(e.start_char, e.end_char) for e in self._asked(doc))) for doc in ahead)
        for doc, links in zip(docs, self.linker.link_documents(Document(0, *pair) for pair in mentions)):
            for entity, link in zip(self._asked(doc), links):
                for token in entity:
                    token.ent_kb_id_ = link.entity_id or link.title or NIL
                entity.kb_id_ = entity[0].ent_kb_id_  # an extension's value is filed under the span's kb_id too
                entity._.link = link_record(link)
            yield doc

    def _asked(self, doc: Doc) -> list[Span]:
        return [entity for entity in doc.ents if entity.label_ not in self.skip_labels and entity.text.strip()]


@Language.factory("genel", default_config=_DEFAULTS, requires=["doc.ents"], assigns=["token.ent_kb_id"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    kb: str | None,
    threshold: float | str,
    skip_labels: list[str],
    options: dict[str, Any],
) -> LinkerComponent:
    from genel.linker import Linker  # spaCy imports this module for every pipeline, and torch is slow to import

    return LinkerComponent(Linker.load(model, kb, threshold=threshold, **options), skip_labels)
