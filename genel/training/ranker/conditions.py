"""The conditions that the ranker must handle, made of documents that the system has not learned."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Literal

from genel.candidates.anchors import Anchors
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import CandidateSource
from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.ranking.similarity import Similarity
from genel.runtime.batches import batched
from genel.runtime.progress import progress_bar
from genel.training.augment.contexts import fragment_of, sentences_of
from genel.training.augment.names import mark_short_names, rarest_words, reword_names, shorten_names, unknown_people
from genel.training.augment.noise import add_noise
from genel.training.corpora.links import Article
from genel.training.corpora.sampling import without_whims
from genel.training.ranker.kbs import KbMaker
from genel.training.ranker.lists import Lister
from genel.training.ranker.samples import Samples, run_on

type Kind = Literal["clean", "incomplete", "varied", "listed"]
_DROPPED = 0.2  # of the entities, where the KB is made incomplete
_MOST_MENTIONS = 20_000  # of the labelled documents
_OWN_MENTIONS = {  # of each KB that is made
    "documents": (300, 1500),
    "articles": (100, 500, 2000),
    "articles' sentences": (30, 60, 100, 200, 400, 800, 5000),
    "articles' fragments": (200, 1000),
    "names cut to a word": (150, 600),
}


@dataclass(frozen=True)
class Condition:
    """The thresholds are fitted on the `clean` ones, and on those with an `incomplete` KB."""

    name: str
    kind: Kind
    weight: float  # of each mention
    documents: Sequence[Document]
    kb: KnowledgeBase | None = None  # in place of the one that training was given


def of_corpus(held_out: Sequence[Document], random: Random) -> list[Condition]:
    documents = _first(held_out, _MOST_MENTIONS)
    sentences = [add_noise(each, 0.3, random) for document in documents for each in sentences_of(document)]
    return [
        Condition("documents", "clean", 2.0, documents),
        Condition("documents, incomplete KB", "incomplete", 1.0, documents),
        Condition("sentences", "varied", 0.7, sentences),
    ]


def of_links(articles: Sequence[Article], anchors: Anchors, kb: KnowledgeBase, random: Random) -> list[Condition]:
    """Short texts have few mentions each, and are quick to run."""
    marked = (mark_short_names(each.document, each.page, anchors) for each in random.sample(articles, len(articles)))
    documents = [document for each in marked if (document := without_whims(each, anchors)).mentions]
    shortened = (shorten_names(document, 0.3, anchors, random) for document in documents)
    sentences = [add_noise(each, 0.15, random) for document in shortened for each in sentences_of(document)]
    random.shuffle(sentences)
    fragments = (fragment_of(each, random.choice(each.mentions), random) for each in reversed(sentences))
    incomplete = _first(reversed(documents), 4000) + _first(sentences[len(sentences) // 2 :], 4000)
    plain = [each for article in articles for each in sentences_of(article.document)]
    random.shuffle(plain)
    cut = (sentence for each in plain if (sentence := rarest_words(each, kb)).mentions)
    conditions = [
        Condition("articles", "clean", 0.5, _first(documents, 15_000)),
        Condition("articles, incomplete KB", "incomplete", 0.5, incomplete),
        Condition("articles' sentences", "varied", 0.5, _first(sentences, 8000)),
        Condition("articles' fragments", "varied", 0.5, _first(fragments, 6000)),
        Condition("names cut to a word", "varied", 1.0, _first(cut, 5000)),
        Condition("unknown people", "varied", 1.0, _first(unknown_people(plain, anchors, kb, random), 2000)),
    ]
    return [condition for condition in conditions if condition.documents]


def of_built_in_kb(conditions: Sequence[Condition], built_in: KnowledgeBase) -> list[Condition]:
    """Parts of the others again. A smaller KB lacks more of their entities."""
    return [
        Condition(f"{each.name}, built-in KB", "varied", each.weight / 2, _first(each.documents[::-1], 2000), built_in)
        for each in conditions
        if each.kind != "incomplete"
    ]


def of_own_entities(
    conditions: Sequence[Condition], maker: KbMaker, anchors: Anchors, random: Random
) -> Iterator[Condition]:
    """Parts of some again, each against a list of entities that is made for it, and with a few strangers."""
    texts = {each.name: each.documents for each in conditions}
    strangers = iter(texts.get("unknown people", ()))
    for name, sizes in _OWN_MENTIONS.items():
        remaining = iter(texts.get(name, ()))
        for size in sizes:
            if part := _first(remaining, size):
                own, documents = maker.own(part + _first(strangers, size // 20), random)
                documents = [reword_names(each, 0.3, anchors, random) for each in documents]
                yield Condition(f"{name}, own entities", "varied", 0.7, documents, own)


def run_under(
    conditions: Sequence[Condition],
    open_source: Callable[[KnowledgeBase], CandidateSource],
    kb: KnowledgeBase,
    similarity: Similarity | None,
    random: Random,
) -> Iterator[tuple[Condition, Samples]]:
    with progress_bar() as bar:
        for condition in bar.track(conditions, description="Linking held-out text"):
            view = drop_entities(kb, condition.documents, random) if condition.kind == "incomplete" else kb
            yield condition, run_on(open_source(condition.kb or view), condition.documents, similarity)


def with_lists(clean: Condition, samples: Samples, lexicon: Lexicon, random: Random) -> Condition:
    """Some of the documents with made-up lists of candidates, close and loose."""
    lister, documents, found = Lister(lexicon), _first(clean.documents, 3000), iter(samples.candidates())
    close = [lister.listed(document, random) for document in documents]
    loose = [lister.listed(document, random, list(islice(found, len(document.mentions)))) for document in documents]
    return Condition(f"{clean.name}, lists", "listed", clean.weight, close + loose)


def drop_entities(kb: KnowledgeBase, documents: Sequence[Document], random: Random) -> KnowledgeBase:
    """The KB without a random fifth of the documents' gold entities."""
    golds = {kb.entity(mention.title) for document in documents for mention in document.mentions if mention.title}
    entities = sorted(entity for entity in golds if entity is not None)
    return kb.without(random.sample(entities, round(_DROPPED * len(entities))))


def _first(documents: Iterable[Document], mentions: int) -> list[Document]:
    return next(batched(documents, lambda document: len(document.mentions), mentions), [])
