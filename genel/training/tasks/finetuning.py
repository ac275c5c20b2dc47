"""Adapts a trained linker to a few labels, with no other data.

The ranker must see the generator err. So a generator is tuned on each half of the labels and links the other half,
before the one that is kept learns them all.
"""

import math
import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor

from genel.assets import DEFAULT_MODEL
from genel.candidates.anchors import Anchors
from genel.candidates.lookup import Lexicon
from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.inference.generator import CandidateGenerator
from genel.kb.index import KnowledgeBase
from genel.kb.titles import NOT_FOUND, fold
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import assemble, load_for, merge, merged_weights
from genel.model.bart import Bart
from genel.model.saved import Generator, SavedModel
from genel.model.windows import cut_windows
from genel.ranking.ranker import Ranker
from genel.ranking.similarity import Similarity
from genel.runtime.batches import QUERY_COST
from genel.runtime.processes import world_size
from genel.runtime.progress import console
from genel.search.requests import Settings
from genel.training.corpora.gold import count_labels
from genel.training.corpora.labels import Labels, count_mentions, read_labels
from genel.training.corpora.sampling import epochs_of
from genel.training.examples import Examples
from genel.training.ranker.adapting import Decider, figures_of
from genel.training.ranker.conditions import Condition, drop_entities
from genel.training.ranker.fitting import Results
from genel.training.ranker.samples import Samples, run_on
from genel.training.recipe import Recipe
from genel.training.run import Run, start_run

type Weights = dict[str, Tensor]

LEAST_LABELS = 20
_SETTINGS = {"lora_rank": 16, "epochs": 2, "learning_rate": 3e-4, "warmup": 0.1, "dropout": 0.0}
_INHERITED = ("backbone", "window", "condense_after", "without_cross_attention")
_MENTIONS_A_STEP, _LEAST_STEPS = 32, 16  # the second of an epoch
_MOST_TOKENS = 2000  # of a batch
_OVERRULING = 3  # documents
_REWRITTEN = ("weights.safetensors", "labels.json", "ranker.json")


@dataclass(frozen=True)
class Report:
    mentions: int
    before: dict[str, float]
    after: dict[str, float]


class _Start:
    """The linker that is tuned. Its adapter is merged and frozen, so that new ones learn alike whatever its rank."""

    def __init__(self, saved: SavedModel, kb: KnowledgeBase) -> None:
        kb.check_tokenizer(saved.manifest["tokenizer"], saved.backbone)
        self.saved, self.kb, self.vocabulary = saved, kb, Vocabulary.of_backbone(saved.backbone)
        self.bart = merge(load_for(saved.manifest["recipe"]), saved.weights())
        self.decider = Decider(Ranker.from_json(saved.read("ranker")), saved.manifest["thresholds"])
        self._anchors = Anchors.of_model(saved.files)
        self._similarity = Similarity.load(saved.files)

    def name_of(self, mention: Mention) -> str:
        """What the generator should write: a title, even where the label is an id, or a name outside the KB."""
        entity = self.kb.entity(str(mention.title))
        return str(mention.title) if entity is None else self.kb.title(entity)

    def labels_with(self, documents: Sequence[Document]) -> dict[str, Counter[str]]:
        """A name that is often labelled here loses its old counts, which may follow another convention."""
        new = count_labels(_retitled(each, lambda m: NOT_FOUND if m.nil else str(m.title)) for each in documents)
        uses = Counter(fold(name) for names in new.values() for name in Counter(names).elements())
        labels = {
            title: Counter({name: count for name, count in names.items() if uses[fold(name)] < _OVERRULING})
            for title, names in self.saved.read("labels").items()
        }
        for title, names in new.items():
            labels.setdefault(title, Counter()).update(names)
        return labels

    def weights_with(self, tuned: Weights) -> Weights:
        """Two adapters side by side are one of the sum of their ranks."""
        own = self.saved.weights()
        if not self.saved.manifest["recipe"]["lora_rank"]:
            return merged_weights({name: tensor.float() for name, tensor in own.items()}, tuned)
        matrices = (name for name in tuned if ".lora_" in name)
        return own | tuned | {name: torch.cat([own[name], tuned[name]], int(".lora_B" in name)) for name in matrices}

    def link(
        self,
        device: torch.device,
        tuned: Weights,
        learned: Sequence[Document],
        documents: Sequence[Document],
        *views: KnowledgeBase,
    ) -> list[Samples]:
        """What the linker makes of `documents` with each of `views`, once it has `learned` others."""
        generator = Generator.of_trained(merge(self.bart, tuned), self.vocabulary, self.saved.window, device)
        labels, settings = self.labels_with(learned), Settings(margin=self.saved.margin)
        sources = (CandidateGenerator(generator, Lexicon(kb, labels, self._anchors), settings) for kb in views)
        return [run_on(source, documents, self._similarity, self.decider.ranker.features) for source in sources]

    def copy_priors(self, files: Path) -> None:
        for name in self.saved.manifest["files"].keys() - _REWRITTEN:
            shutil.copyfile(self.saved.files / name, files / name)


def train(
    data: Path,
    kb: KnowledgeBase,
    out: Path,
    start_from: str | Path | None = None,
    dev: Path | None = None,
    split: str | None = None,
) -> Report | None:
    """Write the tuned model to `out`. The first process gets a report, on `dev` or on each half of the labels."""
    labels, checks = read_labels(data, kb, LEAST_LABELS, split), read_labels(dev, kb, 1) if dev else None
    saved = SavedModel(start_from or DEFAULT_MODEL)
    if out.resolve() == saved.folder.resolve():
        raise GenelError(f"{out}: holds the model that is tuned; choose another --out")
    start, halves = _Start(saved, kb), labels.halves()
    recipe = _recipe(saved.manifest["recipe"], labels, start.vocabulary)
    facts = {"labels_outside_kb": labels.outside.total(), "split": split, "from": saved.manifest["weights_sha256"]}
    network = assemble(Bart, start.bart.shape, start.bart.state_dict())
    with start_run(recipe, network, start.vocabulary.fingerprint, data, out, kb.manifest["files"], **facts) as run:
        if run.leads:
            console.print(f"{data} has {labels}" + (f"\n{dev} has {checks}" if checks else ""))
        stages = {"first-half": halves[0], "second-half": halves[1], "whole": labels.documents}
        *of_halves, tuned = _tune_generators(run, stages, start)
        if not run.leads:
            return None
        console.print("Adapting the ranker and the thresholds")
        device, seed = run.trainer.accelerator.device, recipe.seed
        results = [_link_half(start, device, *each) for each in zip(of_halves, halves, reversed(halves))]
        decider = start.decider.adapted([*results[0], *results[1]], seed)
        run.manifest.update(thresholds=decider.thresholds, margin=saved.margin)
        rank = saved.manifest["recipe"]["lora_rank"]
        run.manifest["recipe"]["lora_rank"] = rank + recipe.lora_rank if rank else 0
        tables = {"labels": start.labels_with(labels.documents), "ranker": decider.ranker.to_json()}
        run.save(start.copy_priors, start.weights_with(tuned), **tables)
    if checks:
        after = decider.outcomes(*start.link(device, tuned, labels.documents, checks.documents, kb))
    else:
        crossed = zip(results, reversed(results))
        after = np.hstack([start.decider.adapted(other, seed).outcomes(own[0][1]) for own, other in crossed])
    before = start.decider.outcomes(*start.link(device, {}, [], (checks or labels).documents, kb))
    return Report(len(checks or labels), figures_of(before), figures_of(after))


def _recipe(inherited: Mapping[str, object], labels: Labels, vocabulary: Vocabulary) -> Recipe:
    """A step has as many mentions in queries as in long pages, and for any number of processes."""
    recipe = Recipe.model_validate(_SETTINGS | {key: inherited[key] for key in _INHERITED if key in inherited})
    windows = (window for each in labels.documents for window in cut_windows(each, vocabulary, recipe.window))
    tokens = sum(len(window.tokens) + QUERY_COST * len(window.queries) for window in windows)
    of_step = tokens / max(len(labels) / _MENTIONS_A_STEP, _LEAST_STEPS) / world_size()
    batches = math.ceil(of_step / _MOST_TOKENS)
    return recipe.model_copy(update={"batch_tokens": math.ceil(of_step / batches), "gradient_accumulation": batches})


def _tune_generators(run: Run, stages: Mapping[str, Sequence[Document]], start: _Start) -> list[Weights]:
    """Each stage begins afresh."""
    recipe, untuned, tuned = run.trainer.recipe, run.trainer.weights(), []
    for stage, documents in stages.items():
        if run.leads:
            console.print(f"Tuning the generator on {count_mentions(documents):,} labels ({stage.replace('-', ' ')})")
        run.trainer.load(untuned)
        titled = [_retitled(document, start.name_of) for document in documents]
        run.fit(stage, Examples(epochs_of(titled, recipe, []), start.vocabulary, recipe))
        tuned.append(run.trainer.weights())
    return tuned


def _retitled(document: Document, title_of: Callable[[Mention], str]) -> Document:
    return replace(document, mentions=tuple(replace(each, title=title_of(each)) for each in document.mentions))


def _link_half(
    start: _Start, device: torch.device, tuned: Weights, learned: Sequence[Document], documents: Sequence[Document]
) -> Results:
    """Also with an incomplete KB, lest labels that all have an entity teach the ranker never to say NOT_FOUND."""
    views = start.kb, drop_entities(start.kb, documents, Random(0))
    clean = Condition("labels", "clean", 1.0, documents, start.kb)
    incomplete = Condition("labels, incomplete KB", "incomplete", 0.5, documents)
    return list(zip((clean, incomplete), start.link(device, tuned, learned, documents, *views)))
