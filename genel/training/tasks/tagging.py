"""Trains a tagger, and chooses its threshold on the held-out documents."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.evaluation.spans import score_spans
from genel.formats import read_documents
from genel.formats.text import read_lines
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import LINEAR_LAYERS, load_encoder
from genel.runtime.batches import batched
from genel.runtime.progress import console
from genel.storage.checksums import checksum
from genel.tagging.crf import tags_of
from genel.tagging.finder import Finder
from genel.tagging.gazetteers import Gazetteers
from genel.tagging.network import CONCEPT_TAGS, TaggingNetwork
from genel.tagging.words import Passage, Word, cut_passages, places_of, split_words
from genel.training.recipe import Recipe
from genel.training.run import start_run
from genel.training.start import read_tagger
from genel.training.tagger.articles import read_articles
from genel.training.tagger.excerpts import Excerpts
from genel.training.tagger.labels import WeakLabels

_THRESHOLDS = (0.3, 0.25, 0.35, 0.2, 0.4, 0.15, 0.45, 0.5)  # the first of equals wins
_CLOSERS = frozenset(".,;:!?)%'")
_MAX_TYPES = 100


@dataclass(frozen=True)
class _Example:
    passage: Passage
    features: np.ndarray
    allowed: np.ndarray  # [words, tags]


@dataclass(frozen=True)
class _Batches:
    """Each batch of the labelled documents gains its excerpts of articles when it is asked for.

    Every other batch teaches concepts, with the gate open.
    """

    labelled: list[list[_Example]]
    excerpts: Excerpts | None
    finder: Finder
    recipe: Recipe

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, number: int) -> tuple[list[Passage], np.ndarray, np.ndarray, bool]:
        examples = self.labelled[number]
        if self.excerpts:
            texts = self.excerpts.sample(Random(self.recipe.seed << 32 | number))
            drawn = (example for text in texts for example in _examples(*text, self.finder))
            examples = examples + next(batched(drawn, _length, self.recipe.link_batch_tokens))
        examples = sorted(examples, key=_length)
        features, allowed = (
            np.concatenate([e.features for e in examples]),
            np.concatenate([e.allowed for e in examples]),
        )
        return [e.passage for e in examples], features, allowed, bool(self.excerpts and number % 2)


def train(
    recipe: Recipe,
    data: Path,
    out: Path,
    split: str | None = None,
    links: Path | None = None,
    start_from: str | Path | None = None,
) -> None:
    if recipe.link_batch_tokens and not links:
        raise GenelError("this recipe learns from Wikipedia's links; name their folder with --links")
    if links and not recipe.link_batch_tokens:
        raise GenelError("--links needs a recipe with link_batch_tokens")
    documents = [each for each in read_documents(data, split=split) if not each.raw and each.text.strip()]
    types = sorted({mention.type or "" for document in documents for mention in document.mentions})
    documents = _parts(documents[0]) if len(documents) == 1 else documents
    if len(documents) < 2 or not types or "" in types:
        raise GenelError(f"{data}: training a tagger needs two documents or lines, and a type on every mention")
    if len(types) > _MAX_TYPES:
        raise GenelError(f"{data}: has {len(types)} types of mention, and a tagger takes at most {_MAX_TYPES}")
    lists = [sorted({line.strip() for line in read_lines(Path(name))} - {""}) for name in recipe.gazetteers]
    gazetteers, vocabulary = Gazetteers(lists), Vocabulary.of_backbone(recipe.backbone)
    body = load_encoder(recipe.backbone, recipe.condense_after)
    network = TaggingNetwork(body, len(types), gazetteers.width, concepts=bool(links))
    finder = Finder(network, vocabulary, recipe.window, types, gazetteers)
    training, held_out = recipe.split(documents)
    excerpts = Excerpts(read_articles(links), WeakLabels(training, types, vocabulary)) if links else None
    start = read_tagger(start_from, types, network) if start_from else None
    checksums = excerpts and {file.path.name: checksum(file.path) for file in excerpts.files}
    facts = {key: value for key, value in (("links", checksums), ("from", start and start.sha256)) if value}
    with start_run(recipe, network, vocabulary.fingerprint, data, out, (lists, split), LINEAR_LAYERS, **facts) as run:
        if start:
            start.load_into(run.trainer)
        random = Random(recipe.seed)
        examples = (example for _ in range(recipe.epochs) for example in _epoch(training, finder, recipe, random))
        run.fit("main", _Batches(list(batched(examples, _length, recipe.batch_tokens)), excerpts, finder, recipe))
        if run.leads:
            network.eval()
            with run.trainer.accelerator.autocast():
                run.manifest["threshold"] = _best_threshold(finder, held_out)
            run.manifest["concepts"] = bool(links)
            run.save(types=types, gazetteers=lists)


def _parts(document: Document) -> list[Document]:
    """A corpus that is one document, cut between lines so that some of it can be held out."""
    ends = [line.end() for line in re.finditer(r"\n", document.text.rstrip())]
    inside = {place for m in document.mentions for place in range(m.start + 1, m.end)}
    cuts = [0, *[end for end in ends if end not in inside][:: min(1 + len(ends) // 20, 20)], len(document.text)]
    mentions: list[list[Mention]] = [[] for _ in cuts[1:]]
    for mention in document.mentions:
        start = cuts[number := bisect_right(cuts, mention.start) - 1]
        mentions[number].append(replace(mention, start=mention.start - start, end=mention.end - start))
    return [
        replace(document, text=document.text[a:b], mentions=tuple(own)) for (a, b), own in zip(pairwise(cuts), mentions)
    ]


def _epoch(documents: Sequence[Document], finder: Finder, recipe: Recipe, random: Random) -> list[_Example]:
    examples = []
    for document in documents:
        words = split_words(document.text)
        spans = [
            (*place, finder.types.index(str(m.type))) for m, place in zip(document.mentions, places_of(document, words))
        ]
        allowed = np.eye(2 * len(finder.types) + 1, dtype=bool)[tags_of(spans, len(words))]
        allowed = np.pad(allowed, ((0, 0), (0, CONCEPT_TAGS)), constant_values=True)
        for part, varied in _varied(words, recipe.noise_rate, random):
            examples += _examples(varied, allowed[part], finder)
    random.shuffle(examples)
    return examples


def _varied(words: list[Word], rate: float, random: Random) -> Iterator[tuple[slice, list[Word]]]:
    """The text as people also set it: in lower case, with its lines run on or wrapped, or a line at a time."""
    lines = [0, *(place for place, word in enumerate(words) if word.gap == "\n"), len(words)]
    if random.random() < rate:
        words = [word._replace(text=word.text.lower()) for word in words]
    if rate and random.random() < 0.5:  # corpora come with spaces around punctuation, and other text does not
        words = [word._replace(gap="") if word.text in _CLOSERS and word.gap == " " else word for word in words]
    chance = random.random()
    if chance < rate:
        wrapping = random.choice((0, 0.08))
        ends = {place for place in lines[1:-1] if words[place - 1].text not in _CLOSERS}  # of headings and rows
        words = [
            word._replace(gap="\n" if random.random() < wrapping else " ") if word.gap and place not in ends else word
            for place, word in enumerate(words)
        ]
    for start, end in pairwise(lines) if chance > 1 - rate / 2 else [(0, len(words))]:
        yield slice(start, end), [word._replace(gap=" ") for word in words[start : start + 1]] + words[start + 1 : end]


def _length(example: _Example) -> int:
    return len(example.passage.window.tokens)


def _examples(words: Sequence[Word], allowed: np.ndarray, finder: Finder) -> list[_Example]:
    features, passages = finder.gazetteers.features(words), cut_passages(words, finder.vocabulary, finder.window)
    return [_Example(passage, features[passage.words], allowed[passage.words]) for passage in passages]


def _best_threshold(finder: Finder, documents: Sequence[Document]) -> float:
    found = finder.find(documents, min(_THRESHOLDS))

    def f1(threshold: float) -> float:
        predicted = ([mention for mention in each if mention.score > threshold] for each in found)
        return score_spans(zip((document.mentions for document in documents), predicted)).typed.f1

    best = max(_THRESHOLDS, key=f1)
    console.print(f"F1 on the held-out documents is {f1(best):.1%}, at the threshold {best}")
    return best
