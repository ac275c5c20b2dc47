"""The tagger: finds names, keyphrases or the spans that it was trained on, in raw text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from genel.assets import TAGGERS
from genel.documents import Document, Mention
from genel.formats import jsonl
from genel.model.bart import Encoder
from genel.model.precision import choose_device, choose_precision
from genel.model.pretrained import Pretrained
from genel.model.saved import SavedModel
from genel.runtime.batches import BATCH_TOKENS, chunked
from genel.runtime.threads import map_in_threads
from genel.tagging.finder import Finder
from genel.tagging.gazetteers import Gazetteers
from genel.tagging.network import TaggingNetwork


class Tagger(Pretrained):
    """Made by `Tagger.load`."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        saved = SavedModel(arguments["model"], "tag")
        super().__init__(arguments, saved)
        device = choose_device(arguments["device"])
        body, vocabulary = saved.network(Encoder, device, choose_precision(arguments["precision"], device))
        self.types: list[str] = saved.read("types")
        gazetteers = Gazetteers(saved.read("gazetteers"))
        self.knows_concepts: bool = saved.manifest.get("concepts", False)
        network = TaggingNetwork(body, len(self.types), gazetteers.width, self.knows_concepts)
        saved.fill_head(network.task.to(device))
        self._finder = Finder(network, vocabulary, saved.window, self.types, gazetteers)
        self.threshold: float = saved.manifest["threshold"]
        self.vocabulary, self._chunk_tokens = vocabulary, BATCH_TOKENS[device.type]

    @classmethod
    def load(cls, model: str | Path = "entities", *, device: str = "auto", precision: str = "auto") -> Tagger:
        """`model` is "entities", "keyphrases" or a folder from `genel train`."""
        return cls({"model": tagger_source(model), "device": device, "precision": precision})

    def tag(self, text: str) -> list[Mention]:
        """The mentions in order, each with its `start`, `end`, `type` and `score`."""
        return list(next(self.tag_documents([text])).mentions)

    def tag_documents(self, documents: Iterable[Document | Mapping[str, Any] | str]) -> Iterator[Document]:
        """Each document with the mentions that were found in place of any that it had, lazily and in order."""
        chunks = chunked(jsonl.coerce(documents), self._chunk_tokens)
        return chain.from_iterable(map_in_threads(self._tag_chunk, chunks))

    def spans(self, chunk: Sequence[Document], concepts: bool) -> list[list[Mention]]:
        """Every span of each document that may be a mention, with its probability. They overlap."""
        return self._finder.spans(chunk, concepts)

    def _tag_chunk(self, chunk: Sequence[Document]) -> list[Document]:
        found = self._finder.find(chunk, self.threshold)
        return list(map(Document.found_to_have, chunk, found))


def tagger_source(model: str | Path) -> str | Path | None:
    return Pretrained.pinned(TAGGERS.get(str(model), model))
