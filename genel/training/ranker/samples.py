"""Runs a system on mentions that it has not trained on, under each condition that the ranker must handle."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from random import Random

from genel.candidates.lookup import Lexicon
from genel.candidates.sets import CandidateSource
from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.ranking.evidence import FeatureExtractor, Features
from genel.runtime.batches import chunked
from genel.runtime.threads import map_in_threads
from genel.training.augment.noise import add_noise
from genel.training.corpora.gold import count_labels
from genel.training.ranker.lists import Lister

_DROPPED = 0.2  # of the entities, where the KB is made incomplete
_NOISE_RATE = 0.5
_MAX_MENTIONS = 20_000  # for each condition


@dataclass(frozen=True, slots=True)
class Sample:
    condition: str
    evidence: Features
    beam_scores: dict[int, float]
    gold: int | None  # None where it was taken out of the KB
    seen: bool  # whether the corpus taught the gold entity
    early: bool = False  # of the generator after a preview, which is weaker than the one that is saved


def collect_samples(
    open_source: Callable[[Lexicon], CandidateSource],
    kb: KnowledgeBase,
    labels: Mapping[str, Mapping[str, int]],
    held_out: Sequence[Document],
    random: Random,
    corpus: Sequence[Document] = (),
) -> list[Sample]:
    mentions, clean = 0, []
    for document in held_out:
        if mentions < _MAX_MENTIONS:
            clean.append(document)
            mentions += len(document.mentions)
    conditions = {"clean": (kb, clean), "incomplete": (drop_entities(kb, clean, random), clean)}
    conditions["noisy"] = kb, [add_noise(document, _NOISE_RATE, random) for document in clean]
    samples: list[Sample] = []
    for condition, (view, documents) in conditions.items():
        samples += samples_of(open_source(Lexicon(view, labels)), documents, condition)
    if corpus:
        found = [sample.evidence.entities for sample in samples if sample.condition == "clean"]
        samples += _try_lists(open_source(Lexicon(kb, labels)), clean, found, corpus, random)
    return samples


def samples_of(candidate_source: CandidateSource, documents: Sequence[Document], condition: str) -> Iterator[Sample]:
    lexicon, extractor = candidate_source.lexicon, FeatureExtractor(candidate_source.lexicon)

    def try_chunk(chunk: list[Document]) -> list[Sample]:
        samples = []
        for document, candidate_sets in zip(chunk, candidate_source.find_candidates(chunk)):
            for mention, candidate_set, evidence in zip(
                document.mentions, candidate_sets, extractor.gather(candidate_sets)
            ):
                gold = lexicon.kb.entity(str(mention.title))
                samples.append(Sample(condition, evidence, candidate_set.beam_scores(), gold, gold in lexicon.counts))
        return samples

    return chain.from_iterable(map_in_threads(try_chunk, chunked(documents, candidate_source.chunk_tokens)))


def _try_lists(
    candidate_source: CandidateSource,
    clean: Sequence[Document],
    found: Sequence[list[int]],
    corpus: Sequence[Document],
    random: Random,
) -> Iterator[Sample]:
    """`found` has the candidates that each clean mention got with no list."""
    lister, left = Lister(Lexicon(candidate_source.lexicon.kb, count_labels(corpus))), chain(found, repeat([]))
    documents = clean
    yield from samples_of(candidate_source, [lister.listed(document, random) for document in documents], "close lists")
    loose = [lister.listed(document, random, list(islice(left, len(document.mentions)))) for document in documents]
    yield from samples_of(candidate_source, loose, "loose lists")


def drop_entities(kb: KnowledgeBase, documents: Sequence[Document], random: Random) -> KnowledgeBase:
    """The KB without a random fifth of the documents' gold entities."""
    golds = {kb.entity(mention.title) for document in documents for mention in document.mentions if mention.title}
    entities = sorted(entity for entity in golds if entity is not None)
    return kb.without(random.sample(entities, round(_DROPPED * len(entities))))
