"""The linker: the KBs, a source of candidates for each, and the ranker, tied together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from genel.assets import BASELINES, DEFAULT_MODEL, GENERATOR
from genel.baselines import open_baseline
from genel.baselines.limiting import Limiting
from genel.candidates.anchors import Anchors
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import CandidateSet, CandidateSource
from genel.documents import Document, Link, Mention
from genel.errors import GenelError
from genel.formats import jsonl
from genel.inference.default_kb import open_kb
from genel.inference.generator import CandidateGenerator
from genel.inference.kb_sources import KbSource, list_sources, name_sources
from genel.inference.links import make_link
from genel.inference.mentions import MentionFinder, check_find
from genel.inference.several_kbs import choose_kbs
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
type Sets = Sequence[Sequence[CandidateSet]]  # of one KB, for each mention of each document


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
        self._names = name_sources(arguments["kb"]) if len(arguments["kb"]) > 1 else []
        self.kbs = list(map(open_kb, arguments["kb"]))
        self.kb = self.kbs[0]
        device = self.device = choose_device(arguments["device"])
        precision = self.precision = choose_precision(arguments["precision"], device)
        self.baseline, system = None, arguments["system"]
        self.candidate_sources: Sequence[CandidateSource]
        if system != GENERATOR:
            saved, name = SavedModel(arguments["baselines"] or BASELINES, "baselines"), system.removesuffix(_LIMITS)
            anchors = Anchors.of_model(SavedModel(arguments["model"]).files) if saved.manifest.get("anchors") else None
            lexicons = [Lexicon(kb, saved.read("labels"), anchors) for kb in self.kbs]
            baselines = [open_baseline(name, saved, each, device, precision, arguments["popular"]) for each in lexicons]
            self.candidate_sources, self.baseline = baselines, baselines[0]
            thresholds, ranker = saved.manifest["thresholds"][name], f"ranker-{name}"
        if system == GENERATOR or system.endswith(_LIMITS):
            saved = SavedModel(arguments["model"])
            for kb in self.kbs:
                kb.check_tokenizer(saved.manifest["tokenizer"], saved.backbone)
            anchors, self.search = Anchors.of_model(saved.files), Settings(beams, saved.margin)
            network, labels = saved.generator(device, precision), saved.read("labels")
            generators = [CandidateGenerator(network, Lexicon(kb, labels, anchors), self.search) for kb in self.kbs]
            self.candidate_sources = list(map(Limiting, baselines, generators)) if self.baseline else generators
            thresholds, ranker = saved.manifest["thresholds"], "ranker"
        self.candidate_source = self.candidate_sources[0]
        self.thresholds = [_threshold(arguments["threshold"], thresholds[score]) for score in ("beam", "ranker")]
        self._found = self.thresholds  # for the mentions of raw text
        if arguments["threshold"] == "open":
            self._found = [thresholds[score].get("found", thresholds[score]["open"]) for score in ("beam", "ranker")]
        self.threshold = self.thresholds[bool(ranked)]
        self.ranker = Ranker.from_json(saved.read(ranker)) if ranked else None
        self.similarity = Similarity.load(saved.files) if ranked else None
        self._finder: MentionFinder | None = None
        self._loading = Lock()
        tagger = SavedModel(arguments["tagger"], "tag").manifest
        super().__init__(arguments, saved, [kb.manifest for kb in self.kbs], tagger, device.type, precision)

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        kb: KbSource | Sequence[KbSource] = None,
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

        `kb` may be a list, the first preferred, in which "wikipedia" is the built-in KB unless a folder has that name.
        `threshold` is a score from 0 to 1, or the name of one that the model stores: "open", or "linkable" where
        every mention is known to have an entity in the KB. `tagger` finds the mentions of raw text, and `find` says
        which: "names", "concepts" or "all". docs/comparison.md explains the last three.
        """
        kbs = list(map(cls.pinned, list_sources(kb)))
        sources = {"model": cls.pinned(model or DEFAULT_MODEL), "kb": kbs, "tagger": tagger_source(tagger)}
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
                lexicons = [source.lexicon for source in self.candidate_sources]
                self._finder = MentionFinder(tagger, lexicons, self.arguments["find"])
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

        return link_table(table, self.link_documents, bool(self._names))

    def chunks(self, documents: Iterable[Document]) -> Iterator[list[Document]]:
        return chunked(documents, self.candidate_source.chunk_tokens)

    def link_chunks(self, chunks: Iterable[Sequence[Document]]) -> Iterator[list[list[Link]]]:
        return map_in_threads(self._link_chunk, chunks)

    def find_candidates(self, chunk: Sequence[Document]) -> list[Sets]:
        return [source.find_candidates(chunk) for source in self.candidate_sources]

    def decide(self, chunk: Sequence[Document], by_kb: Sequence[Sets], ranked: bool) -> list[list[Link]]:
        """The links that follow from what `find_candidates` gave."""
        scores = beam_scores = [[each.beam_scores() for own in sets for each in own] for sets in by_kb]
        if ranked and (ranker := self.ranker):
            lexicons = (source.lexicon for source in self.candidate_sources)
            pairs = (Pairs(chunk, sets, lexicon, self.similarity) for sets, lexicon in zip(by_kb, lexicons))
            scores = [ranker.score(Features.of(each, ranker.features)) for each in pairs]
        chosen = enumerate(choose_kbs(chunk, self.kbs, scores, self.similarity) if self._names else repeat(0))

        def link(mention: Mention, threshold: float) -> Link:
            number, place = next(chosen)
            both = scores[place][number], beam_scores[place][number]
            made = make_link(self.kbs[place], threshold, self.top_k, mention, *both)
            return replace(made, kb=self._names[place]) if self._names and any(both) else made

        thresholds = ((self._found if document.raw else self.thresholds)[ranked] for document in chunk)
        return [[link(mention, own) for mention in document.mentions] for document, own in zip(chunk, thresholds)]

    def _link_chunk(self, chunk: Sequence[Document]) -> list[list[Link]]:
        if any(document.raw for document in chunk):
            chunk = self.finder.propose(chunk)
        links = self.decide(chunk, self.find_candidates(chunk), self.ranker is not None)
        return [self.finder.choose(document, own) if document.raw else own for document, own in zip(chunk, links)]


def _threshold(threshold: float | str, stored: Mapping[str, float]) -> float:
    try:
        value = stored[str(threshold)] if threshold in stored else float(threshold)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise GenelError(f"the threshold must be from 0 to 1, or {' or '.join(stored)}, not {threshold}")
    return value
