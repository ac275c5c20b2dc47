"""Runs a system on mentions that it has not trained on, under each condition that the ranker must handle."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from random import Random

from genel.batches import chunked
from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.lanes import map_in_lanes
from genel.ranking.candidates import Proposing
from genel.ranking.evidence import Evidence, Witness
from genel.ranking.lookup import Lexicon
from genel.training.examples import Lessons
from genel.training.gold import count_labels
from genel.training.lists import Lister
from genel.training.noise import add_noise, sentences_of

_DROPPED = 0.2  # of the entities, where the KB is made incomplete
_NOISE_RATE = 0.5
_MAX_MENTIONS = 20_000  # for each condition


@dataclass(frozen=True, slots=True)
class Trial:
    condition: str
    evidence: Evidence
    beam_scores: dict[int, float]
    gold: int | None  # None where it was taken out of the KB
    seen: bool  # whether the corpus taught the gold entity
    early: bool = False  # of the generator after a preview, which is weaker than the one that is saved


def run_trials(
    open_proposer: Callable[[Lexicon], Proposing],
    kb: KnowledgeBase,
    labels: Mapping[str, Mapping[str, int]],
    held_out: Sequence[Document],
    random: Random,
    lessons: Lessons | None = None,
    early: bool = False,
) -> list[Trial]:
    mentions, clean = 0, []
    for document in held_out:
        if mentions < _MAX_MENTIONS:
            clean.append(document)
            mentions += len(document.mentions)
    conditions = {"clean": (kb, clean), "incomplete": (drop_entities(kb, clean, random), clean)}
    if not early:
        conditions["noisy"] = kb, [add_noise(document, _NOISE_RATE, random) for document in clean]
    if lessons and not early:
        conditions |= {name: (kb, documents) for name, documents in _made_up(lessons, clean, mentions, random)}
    if lessons and lessons.recipe.sentence_rate:
        sentences = (sentence for document in clean for sentence in sentences_of(document))
        conditions["sentences"] = kb, [add_noise(sentence, _NOISE_RATE / 2, random) for sentence in sentences]
    trials: list[Trial] = []
    for condition, (view, documents) in conditions.items():
        trials += try_documents(open_proposer(Lexicon(view, labels)), documents, condition)
    if lessons:
        found = [trial.evidence.entities for trial in trials if trial.condition == "clean"]
        trials += _try_lists(open_proposer(Lexicon(kb, labels)), clean, found, lessons, random)
    return [replace(trial, early=early) for trial in trials]


def _made_up(
    lessons: Lessons, clean: Sequence[Document], mentions: int, random: Random
) -> Iterator[tuple[str, list[Document]]]:
    if lessons.swapper:
        yield "swapped", [lessons.varied(document, 1.0, random) for document in clean]
    yield "from the KB", lessons.from_kb(2 * mentions, random)
    yield "nicknames", lessons.of_sort(2 * mentions // 5, random, "nicknames")
    yield "rivalled", lessons.of_sort(mentions // 5, random, "rivalled")
    if lessons.recipe.family_examples:
        yield "articles", lessons.of_sort(2 * mentions, random, "articles")


def try_documents(proposer: Proposing, documents: Sequence[Document], condition: str) -> Iterator[Trial]:
    lexicon, witness = proposer.lexicon, Witness(proposer.lexicon)

    def try_chunk(chunk: list[Document]) -> list[Trial]:
        trials = []
        for document, proposals in zip(chunk, proposer.propose(chunk)):
            for mention, proposal, evidence in zip(document.mentions, proposals, witness.gather(proposals)):
                gold = lexicon.kb.entity(str(mention.title))
                trials.append(Trial(condition, evidence, proposal.beam_scores(), gold, gold in lexicon.counts))
        return trials

    return chain.from_iterable(map_in_lanes(try_chunk, chunked(documents, proposer.chunk_tokens)))


def _try_lists(
    proposer: Proposing, clean: Sequence[Document], found: Sequence[list[int]], lessons: Lessons, random: Random
) -> Iterator[Trial]:
    """`found` has the candidates that each clean mention got with no list."""
    lister, left = Lister(Lexicon(proposer.lexicon.kb, count_labels(lessons.corpus))), chain(found, repeat([]))
    documents = [*clean, *(lessons.varied(document, 1.0, random) for document in clean if lessons.swapper)]
    yield from try_documents(proposer, [lister.listed(document, random) for document in documents], "close lists")
    loose = [lister.listed(document, random, list(islice(left, len(document.mentions)))) for document in documents]
    yield from try_documents(proposer, loose, "loose lists")


def drop_entities(kb: KnowledgeBase, documents: Sequence[Document], random: Random) -> KnowledgeBase:
    """The KB without a random fifth of the documents' gold entities."""
    golds = {kb.entity(mention.title) for document in documents for mention in document.mentions if mention.title}
    entities = sorted(entity for entity in golds if entity is not None)
    return kb.without(random.sample(entities, round(_DROPPED * len(entities))))
