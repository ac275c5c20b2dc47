"""Fine-tunes the two encoders of the dense baselines, and fits a ranker and thresholds for every baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from torch import Tensor, nn

from genel.assets import DEFAULT_MODEL
from genel.baselines.baseline import Baseline, Question
from genel.baselines.bm25 import Bm25
from genel.baselines.dense import SHARPNESS, Dense, Rerank
from genel.baselines.encoders import ADAPTED_LAYERS, Encoders, download, entity_text, question_text
from genel.baselines.names import Graph, Prior, namesakes
from genel.candidates.anchors import Anchors
from genel.candidates.lookup import Lexicon
from genel.errors import GenelError
from genel.kb.index import KnowledgeBase
from genel.model.precision import choose_precision
from genel.model.saved import SavedModel
from genel.runtime.batches import batched
from genel.runtime.processes import world_size
from genel.training.corpora.gold import Gold, count_labels, read_gold
from genel.training.ranker.conditions import of_corpus, run_under
from genel.training.ranker.fitting import fit_ranker
from genel.training.ranker.thresholds import fit_thresholds
from genel.training.recipe import Recipe
from genel.training.run import Run, start_run
from genel.training.start import Start

_NEGATIVES, _PARTS = 3, 3
_REPEATS = 12  # of a name for one entity, beyond which there is little to learn


@dataclass(frozen=True)
class _Example:
    question: str
    entities: list[str]  # the right one first

    def cost(self) -> int:
        return (len(self.question) + sum(map(len, self.entities))) // 4


class _Networks(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.retriever = download(SentenceTransformer, recipe.backbone, torch.device("cpu"))
        self.reader = download(CrossEncoder, recipe.reranker, torch.device("cpu"))

    def forward(self, examples: Sequence[_Example], read: bool) -> Tensor:
        """The bi-encoder chooses among the whole batch's entities, and the cross-encoder among each example's own."""
        if read:
            logits = self._run(self.reader, [(e.question, text) for e in examples for text in e.entities], "scores")
            return torch.stack(
                [own.log_softmax(0)[0] for own in logits.flatten().split([len(e.entities) for e in examples])]
            )
        texts = sorted({text for example in examples for text in example.entities})
        scores = SHARPNESS * self._embed([example.question for example in examples]) @ self._embed(texts).T
        return scores.float().log_softmax(1)[range(len(examples)), [texts.index(e.entities[0]) for e in examples]]

    def _embed(self, texts: list[str]) -> Tensor:
        return nn.functional.normalize(self._run(self.retriever, texts, "sentence_embedding"))

    def _run(self, model: Any, inputs: list[Any], output: str) -> Tensor:
        """In a few parts of like length, since padding all to the longest would double the work."""
        features = model.preprocess(inputs)
        lengths, order = features["attention_mask"].sum(1).sort()
        outputs = []
        for rows, own in zip(order.chunk(_PARTS), lengths.chunk(_PARTS)):
            part = {k: v[rows, : own[-1]].to(model.device) if isinstance(v, Tensor) else v for k, v in features.items()}
            outputs.append(model(part)[output].float())
        return torch.cat(outputs)[order.argsort()]


def train(
    recipe: Recipe,
    data: Path,
    kb: KnowledgeBase,
    out: Path,
    split: str | None = None,
    start_from: str | Path | None = None,
    linker: Path = DEFAULT_MODEL,
) -> None:
    """The rankers learn to read the `linker`'s anchors. With `start_from`, those baselines' encoders are kept."""
    if world_size() > 1 or not recipe.lora_rank or not recipe.reranker:
        raise GenelError("the baselines train in one process, and need a `reranker` and a `lora_rank` above 0")
    gold, anchors = read_gold(data, kb, recipe, split), Anchors.of_model(SavedModel(linker).files)
    earlier = SavedModel(start_from, "baselines") if start_from else None
    lexicon = Lexicon(kb, count_labels(gold.training))
    with start_run(recipe, _Networks(recipe), "", data, out, (kb.manifest["files"], split), ADAPTED_LAYERS) as run:
        if earlier:
            run.manifest["data"]["from"] = sha256 = earlier.manifest["weights_sha256"]
            Start(earlier.folder, earlier.weights(), sha256).load_into(run.trainer)
        else:
            _train_encoders(run, gold, lexicon)
        dense = _dense(run, lexicon)
        systems = {"prior": Prior(lexicon), "graph": Graph(lexicon), "bm25": Bm25(lexicon), "dense": dense}
        systems["rerank"] = Rerank(dense)
        rankers = {f"ranker-{name}": _calibrate(name, each, gold, anchors, run) for name, each in systems.items()}
        run.manifest["anchors"] = anchors is not None
        run.save(None, labels=count_labels(gold.training + gold.held_out), **rankers)


def _train_encoders(run: Run, gold: Gold, lexicon: Lexicon) -> None:
    recipe, kb, asked = run.trainer.recipe, lexicon.kb, list(_questions(gold, lexicon))
    random = Random(recipe.seed)
    rivals = [[*namesakes(question, 10), *question.reading.partly] for question, _ in asked]
    epochs = [_examples(asked, [random.sample(own, len(own)) for own in rivals], kb) for _ in range(recipe.epochs)]
    shuffled = (example for epoch in epochs for example in random.sample(epoch, len(epoch)))
    run.fit("dense", [(batch, False) for batch in batched(shuffled, _Example.cost, recipe.batch_tokens)])

    dense = _dense(run, lexicon)
    parts = batched((question for question, _ in asked), lambda _: 1, 1000)
    examples = _examples(asked, [list(dense.best(each, 8)) for part in parts for each in dense.score(part)], kb)
    random.shuffle(examples)
    run.fit("rerank", [(batch, True) for batch in batched(examples, _Example.cost, recipe.batch_tokens // 2)])


def _questions(gold: Gold, lexicon: Lexicon) -> Iterator[tuple[Question, int]]:
    """Each document's first mention of an entity by a name."""
    documents: dict[tuple[str, str | None], set[int]] = {}
    for number, document in enumerate(gold.training):
        for mention in document.mentions:
            reading = lexicon.read(document.surface(mention))
            earlier = documents.setdefault((reading.surface, mention.title), set())
            if number not in earlier and len(earlier) < _REPEATS:
                earlier.add(number)
                yield Question(document, mention, reading, None), lexicon.kb.entity(str(mention.title)) or 0


def _examples(asked: Sequence[tuple[Question, int]], rivals: Sequence[list[int]], kb: KnowledgeBase) -> list[_Example]:
    choices = (list(dict.fromkeys([right, *own]))[: 1 + _NEGATIVES] for (_, right), own in zip(asked, rivals))
    return [_Example(question_text(q), [entity_text(kb, e) for e in own]) for (q, _), own in zip(asked, choices)]


def _dense(run: Run, lexicon: Lexicon) -> Dense:
    device = run.trainer.accelerator.device
    encoders = Encoders(run.manifest["recipe"], run.trainer.weights(), device, choose_precision("auto", device))
    return Dense(lexicon, encoders, None)


def _calibrate(name: str, baseline: Baseline, gold: Gold, anchors: Anchors | None, run: Run) -> dict[str, Any]:
    seed = run.trainer.recipe.seed
    random, labels = Random(seed + 2), count_labels(gold.training)
    conditions = of_corpus(gold.held_out, random)

    def open_source(view: KnowledgeBase) -> Baseline:
        return baseline.over(Lexicon(view, labels, anchors))

    results = list(run_under(conditions, open_source, baseline.kb, None, random))
    ranker = fit_ranker(results, seed)
    run.manifest.setdefault("thresholds", {})[name] = fit_thresholds(results, ranker)
    return ranker.to_json()
