"""Trains a linker: the generator, then the similarity, then the ranker and the thresholds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from genel.candidates.anchors import ANCHORS_FILE, DESCRIPTIONS_FILE, Anchors, write_anchors, write_descriptions
from genel.candidates.lookup import Lexicon
from genel.documents import Document
from genel.errors import GenelError
from genel.inference.generator import CandidateGenerator
from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import load_for, merge
from genel.model.saved import Generator
from genel.ranking.similarity import Similarity
from genel.runtime.progress import console
from genel.search.requests import Settings
from genel.training.corpora.gold import Gold, count_labels, read_gold
from genel.training.corpora.links import Links
from genel.training.corpora.sampling import draw_passage, epochs_of, replayed_links
from genel.training.examples import DrawnExamples, Examples
from genel.training.ranker.conditions import of_built_in_kb, of_corpus, of_links, of_own_entities, run_under, with_lists
from genel.training.ranker.fitting import Results, fit_ranker
from genel.training.ranker.kbs import KbMaker
from genel.training.ranker.thresholds import fit_thresholds
from genel.training.recipe import Recipe
from genel.training.run import Run, start_run
from genel.training.similarity import train_similarity
from genel.training.start import read_start

_RATE_AFTER_LINKS = 0.4  # of the learning rate, for batches of the same size


def train(
    recipe: Recipe,
    data: Path,
    kb: KnowledgeBase,
    out: Path,
    split: str | None = None,
    links_folder: Path | None = None,
    start_from: str | Path | None = None,
) -> None:
    """Train a model into the folder `out`, taking up a killed run's checkpoint if it holds one."""
    if (recipe.links or recipe.replayed_links) and not links_folder:
        raise GenelError("this recipe learns from Wikipedia's links; name their folder with --links")
    if not (recipe.links or recipe.epochs or start_from):
        raise GenelError("this recipe trains no generator; name the model that has one with --from")
    gold, links = read_gold(data, kb, recipe, split), Links(links_folder, kb) if links_folder else None
    vocabulary = Vocabulary.of_backbone(recipe.backbone)
    kb.check_tokenizer(vocabulary.fingerprint, recipe.backbone)
    start = read_start(start_from) if start_from else None
    optional = {"split": split, "links": links and links.checksums, "from": start and start.sha256}
    facts: dict[str, Any] = {"labels_outside_kb": gold.outside.total(), **{k: v for k, v in optional.items() if v}}
    bart = load_for(recipe.stored())
    with start_run(recipe, bart, vocabulary.fingerprint, data, out, kb.manifest["files"], **facts) as run:
        if start:
            start.load_into(run.trainer)
        if run.leads:
            _report(gold)
        _train_generator(run, gold, links, vocabulary)
        if not run.leads:
            return
        similarity = None
        if links:
            console.print("Training the similarity")
            similarity = train_similarity(links, vocabulary, bart.embedding.weight, recipe.seed)
        console.print("Fitting the ranker and the thresholds")
        results = link_held_out(_merged(run, vocabulary), kb, gold, links, similarity, recipe)
        ranker = fit_ranker(results, recipe.seed)
        run.manifest.update(thresholds=fit_thresholds(results, ranker), margin=Settings.margin)

        def write_priors(files: Path) -> None:
            if links and similarity:
                write_anchors(links.table, files / ANCHORS_FILE)
                write_descriptions(links.table, kb, files / DESCRIPTIONS_FILE)
                similarity.save(files)

        run.save(write_priors, labels=count_labels(gold.training + gold.held_out), ranker=ranker.to_json())


def _train_generator(run: Run, gold: Gold, links: Links | None, vocabulary: Vocabulary) -> None:
    """Documents are drawn lazily, since a stage that is finished needs none."""
    recipe, share = run.trainer.recipe, 1.0

    def of_corpus() -> Iterator[Document]:
        yield from epochs_of(
            gold.training, recipe, replayed_links(links, recipe) if links and recipe.replayed_links else []
        )

    if links and recipe.links:
        run.fit("links", DrawnExamples(partial(draw_passage, links, recipe), vocabulary, recipe))
        share = _RATE_AFTER_LINKS * (recipe.batch_tokens / (recipe.link_batch_tokens or recipe.batch_tokens)) ** 0.5
    if recipe.epochs:
        examples, held_out = (Examples(documents, vocabulary, recipe) for documents in (of_corpus(), gold.held_out))
        run.fit("main", examples, held_out, share)


def _merged(run: Run, vocabulary: Vocabulary) -> Generator:
    recipe, device = run.trainer.recipe, run.trainer.accelerator.device
    bart = merge(load_for(recipe.stored()), run.trainer.weights())
    return Generator.of_trained(bart, vocabulary, recipe.window, device)


def link_held_out(
    generator: Generator,
    kb: KnowledgeBase,
    gold: Gold,
    links: Links | None,
    similarity: Similarity | None,
    recipe: Recipe,
) -> Results:
    """With priors that have not seen these documents either."""
    random, labels, anchors = Random(recipe.seed), count_labels(gold.training), None

    def open_source(view: KnowledgeBase) -> CandidateGenerator:
        return CandidateGenerator(generator, Lexicon(view, labels, anchors), Settings())

    with TemporaryDirectory(prefix="genel-", ignore_cleanup_errors=True) as scratch:
        conditions, maker = of_corpus(gold.held_out, random), KbMaker(kb, recipe.backbone, Path(scratch))
        if links:
            articles = [article for file in links.files for article in file.held_out()]
            anchors = Anchors.of_table(table := links.table_without([article.document for article in articles]))
            conditions += of_links(articles, links.anchors, kb, random)
            built_in = of_built_in_kb(conditions, maker.built_in(table, labels))
            conditions += [*built_in, *of_own_entities(conditions, maker, anchors, random)]
        results = list(run_under(conditions, open_source, kb, similarity, random))
    lexicon = Lexicon(kb, count_labels(gold.training + gold.held_out), links.anchors if links else None)
    listed = [with_lists(*pair, lexicon, random) for pair in results if pair[0].kind == "clean"]
    return [*results, *run_under(listed, open_source, kb, similarity, random)]


def _report(gold: Gold) -> None:
    for name, documents in (("Training on", gold.training), ("Holding out", gold.held_out)):
        console.print(f"{name} {sum(len(d.mentions) for d in documents):,} mentions in {len(documents):,} documents")
    commonest = ", ".join(title for title, _ in gold.outside.most_common(3))
    console.print(f"Left out {gold.outside.total():,} labels outside the KB" + (commonest and f", such as {commonest}"))
