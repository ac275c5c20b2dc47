"""The linker: a KB, a source of candidates and the ranker, tied together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from genel.assets import BASELINES, DEFAULT_MODEL, GENERATOR
from genel.baselines import open_baseline
from genel.baselines.limiting import Limiting
from genel.candidates.anchors import ANCHORS_FILE, Anchors
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import CandidateSet, CandidateSource
from genel.documents import Document, Link, Mention
from genel.errors import GenelError
from genel.formats import jsonl
from genel.inference.default_kb import open_kb
from genel.inference.generator import CandidateGenerator
from genel.inference.links import make_link
from genel.inference.mentions import MentionFinder, check_find
from genel.model.precision import choose_device, choose_precision
from genel.model.pretrained import Pretrained
from genel.model.saved import SavedModel
from genel.ranking.features import Features
from genel.ranking.features.pairs import Pairs
from genel.ranking.ranker import Ranker
from genel.ranking.similarity import Similarity
from genel.runtime.batches import chunked
from genel.runtime.threads import limit_threads_after_fork, map_in_threads
from genel.search.requests import DEFAULT_BEAMS, Settings
from genel.tagging.tagger import Tagger, tagger_source

MAX_BEAMS = 100
_LIMITS = f"+{GENERATOR}"
Table = TypeVar("Table")


class Linker(Pretrained):
    """Made by `Linker.load`."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        limit_threads_after_fork()  # before any arithmetic, which merging the weights is
        beams, self.top_k, ranked = arguments["beams"], arguments["top_k"], arguments["ranker"]
        if not 1 <= beams <= MAX_BEAMS:
            raise GenelError(f"beams must be from 1 to {MAX_BEAMS}, not {beams}")
        if self.top_k < 0:
            raise GenelError(f"top-k must be 0 or more, not {self.top_k}")
        check_find(arguments["find"])
        self.kb = open_kb(arguments["kb"])
        device = self.device = choose_device(arguments["device"])
        precision = self.precision = choose_precision(arguments["precision"], device)
        self.search, self.baseline, system = Settings(beams), None, arguments["system"]
        self.candidate_source: CandidateSource
        if system != GENERATOR:
            saved, name = SavedModel(arguments["baselines"] or BASELINES, "baselines"), system.removesuffix(_LIMITS)
            self.candidate_source = self.baseline = open_baseline(
                name, saved, self.kb, device, precision, arguments["popular"]
            )
            thresholds, ranker = saved.manifest["thresholds"][name], f"ranker-{name}"
        if system == GENERATOR or system.endswith(_LIMITS):
            saved = SavedModel(arguments["model"] or DEFAULT_MODEL)
            self.kb.check_tokenizer(saved.manifest["tokenizer"], saved.backbone)
            anchors = Anchors.of_file(path) if (path := saved.files / ANCHORS_FILE).exists() else None
            lexicon = Lexicon(self.kb, saved.read("labels"), anchors)
            generator = CandidateGenerator(saved.generator(device, precision), lexicon, self.search)
            self.candidate_source = Limiting(self.baseline, generator) if self.baseline else generator
            thresholds, ranker = saved.manifest["thresholds"], "ranker"
        self.thresholds = [_threshold(arguments["threshold"], thresholds[score]) for score in ("beam", "ranker")]
        self._found = self.thresholds  # for the mentions of raw text, more of which have no entity
        if arguments["threshold"] == "open":
            self._found = [thresholds[score].get("found", thresholds[score]["open"]) for score in ("beam", "ranker")]
        self.threshold = self.thresholds[bool(ranked)]
        self.ranker = Ranker.from_json(saved.read(ranker)) if ranked else None
        self.similarity = Similarity.load(saved.files) if ranked else None
        self._finder: MentionFinder | None = None
        self._loading = Lock()
        tagger = SavedModel(arguments["tagger"], "tag").manifest
        super().__init__(arguments, saved, self.kb.manifest, tagger, device.type, precision)

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        kb: str | Path | None = None,
        *,
        threshold: float | str = "open",
        ranker: bool = True,
        beams: int = DEFAULT_BEAMS,
        top_k: int = 5,
        device: str = "auto",
        precision: str = "auto",
        tagger: str | Path = "entities",
        find: str = "names",
        system: str = GENERATOR,
        baselines: str | Path | None = None,
        popular: int | None = None,
    ) -> Linker:
        """Open a model and a KB; by default, the ones in the package.

        `threshold` is a score from 0 to 1, or the name of one that the model stores: "open", or "linkable" where
        every mention is known to have an entity in the KB. `tagger` finds the mentions of raw text, and `find` says
        which: "names", "concepts" or "all". docs/comparison.md explains the last three.
        """
        sources = {"model": cls.pinned(model), "kb": cls.pinned(kb), "tagger": tagger_source(tagger)}
        options = {"threshold": threshold, "ranker": ranker, "beams": beams, "top_k": top_k, "find": find}
        rival = {"system": system.lower(), "baselines": cls.pinned(baselines), "popular": popular}
        return cls({**sources, **options, **rival, "device": device, "precision": precision})

    @property
    def finder(self) -> MentionFinder:
        """Loaded when raw text first needs it."""
        with self._loading:
            if self._finder is None:
                options = {key: self.arguments[key] for key in ("device", "precision")}
                tagger = Tagger.load(self.arguments["tagger"], **options)
                self._finder = MentionFinder(tagger, [self.candidate_source.lexicon], self.arguments["find"])
            return self._finder

    def link(self, text: str, spans: Iterable[Sequence[int]] | None = None) -> list[Link]:
        """A link for each (start, end) span of characters, or without `spans` for each mention that is found."""
        mentions = () if spans is None else tuple(Mention(int(start), int(end)) for start, end in spans)
        return next(self.link_documents([Document("0", text, mentions, raw=spans is None)]))

    def link_documents(self, documents: Iterable[Document | Mapping[str, Any] | str]) -> Iterator[list[Link]]:
        """The links of each document, lazily and in order. A dict is read as a line of JSON Lines is."""
        return chain.from_iterable(self.link_chunks(self.chunks(jsonl.coerce(documents))))

    def link_table(self, table: Table) -> Table:
        """A pandas DataFrame or a `datasets.Dataset` with a column `text`, copied with its links in new columns."""
        from genel.formats.frames import link_table

        return link_table(table, self.link_documents)

    def chunks(self, documents: Iterable[Document]) -> Iterator[list[Document]]:
        return chunked(documents, self.candidate_source.chunk_tokens)

    def link_chunks(self, chunks: Iterable[Sequence[Document]]) -> Iterator[list[list[Link]]]:
        return map_in_threads(self._link_chunk, chunks)

    def decide(
        self, chunk: Sequence[Document], sets: Sequence[Sequence[CandidateSet]], ranked: bool
    ) -> list[list[Link]]:
        scores = beam_scores = [each.beam_scores() for own in sets for each in own]
        if ranked and self.ranker:
            pairs = Pairs(chunk, sets, self.candidate_source.lexicon, self.similarity)
            scores = self.ranker.score(Features.of(pairs, self.ranker.features))
        both = zip(scores, beam_scores)
        thresholds = ((self._found if document.raw else self.thresholds)[ranked] for document in chunk)
        return [
            [make_link(self.kb, threshold, self.top_k, mention, *next(both)) for mention in document.mentions]
            for document, threshold in zip(chunk, thresholds)
        ]

    def _link_chunk(self, chunk: Sequence[Document]) -> list[list[Link]]:
        if any(document.raw for document in chunk):
            chunk = self.finder.propose(chunk)
        links = self.decide(chunk, self.candidate_source.find_candidates(chunk), self.ranker is not None)
        return [self.finder.choose(document, own) if document.raw else own for document, own in zip(chunk, links)]


def _threshold(threshold: float | str, stored: Mapping[str, float]) -> float:
    try:
        value = stored[str(threshold)] if threshold in stored else float(threshold)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise GenelError(f"the threshold must be from 0 to 1, or {' or '.join(stored)}, not {threshold}")
    return value
