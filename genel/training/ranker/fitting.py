"""Fits the ranker and the thresholds on samples."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from genel.ranking.evidence import FEATURES, OF_LIST
from genel.ranking.ranker import Ranker
from genel.runtime.progress import console
from genel.training.ranker.samples import Sample
from genel.training.ranker.thresholds import linkable_threshold, open_threshold, smoothed

_WEIGHTS = {"clean": 1.0, "incomplete": 0.5, "noisy": 0.4, "swapped": 0.5, "from the KB": 0.1, "articles": 0.2}
_WEIGHTS |= {"nicknames": 0.5, "rivalled": 0.8, "sentences": 0.3, "close lists": 1.0, "loose lists": 1.0}
_UNSEEN_WEIGHT = 1.3  # users' text has more new entities than the corpus's last pages do
_ABSENT_WEIGHT = 0.2  # of a mention whose entity was taken out of the KB
_EARLY_WEIGHT = 0.7  # of a sample after a preview
_DAMPING = 0.15
# Of a right link, since a full KB lacks fewer entities than the samples take out. It lacks more of a tagger's names.
_NOT_FOUND_WORTH = {"open": 0.6, "found": 0.7}
_POORER_KBS = (("popularity",), ("popularity", "aliases", "statements", "descriptions"), ("counts",))
_POORER_WEIGHT = 0.15
_PRIOR = {"behind": 1.0, "probability": -1.0}  # with little to learn from, follow the generator
_PRIOR_BIAS = 3.0
_UNITS, _STEPS = 48, 120
_PENALTY, _LIST_PENALTY = 35.0, 100.0  # on squared weights, in mentions' worth of loss


def calibrate(name: str, samples: Sequence[Sample], seed: int) -> tuple[Ranker, dict[str, dict[str, float]]]:
    """A system's ranker and thresholds."""
    ranker = fit_ranker(samples, seed)
    samples = [sample for sample in samples if not sample.early]
    _, right = answers([sample for sample in samples if sample.condition == "clean"], None)
    console.print(f"{name} alone is right on {right.mean():.1%} of the held-out mentions")
    return ranker, fit_thresholds(samples, ranker)


def fit_ranker(samples: Sequence[Sample], seed: int, without: Collection[str] = ()) -> Ranker:
    """`without` names groups of features."""
    names = [name for name, group in FEATURES.items() if group not in without]
    free = [sample for sample in samples if not sample.evidence.limited]
    ranker = _fit(free, [name for name in names if name not in OF_LIST], seed)
    listed = [sample for sample in samples if sample.evidence.limited and sample.evidence.entities]
    return replace(ranker, for_lists=_fit(listed, names, seed, ranker)) if listed else ranker


def _fit(samples: Sequence[Sample], names: list[str], seed: int, base: Ranker | None = None) -> Ranker:
    """Minimise the cross-entropy of the right candidate, or of "none" where it is missing.

    With a `base`, the result is what to add to its logits, which keeps its order where samples are few.
    """
    table = np.concatenate([sample.evidence.features for sample in samples])
    features = torch.from_numpy(table[:, [list(FEATURES).index(name) for name in names]])
    counts = torch.tensor([len(sample.evidence.entities) for sample in samples])
    sample_of = torch.repeat_interleave(counts)
    is_gold = torch.tensor([entity == sample.gold for sample in samples for entity in sample.evidence.entities])
    weights = _weights(samples)
    # A poorer KB leaves some groups at zero. At each step, a few samples are seen as one of those would show them.
    views = torch.tensor([[FEATURES[name] not in lacking for name in names] for lacking in (*_POORER_KBS, ())]).float()
    odds = torch.tensor([_POORER_WEIGHT / len(_POORER_KBS)] * len(_POORER_KBS) + [1 - _POORER_WEIGHT])
    given = torch.zeros(len(features), len(views))  # [candidates, views]
    if base:
        columns = list(map(names.index, base.features))
        given = torch.stack([base.logits((features * view)[:, columns]) for view in views], 1)

    random = torch.Generator().manual_seed(seed)
    mean, spread = features.mean(0), features.std(0, correction=0).clamp(min=0.25)
    prior = torch.tensor([0.0 if base else _PRIOR.get(name, 0.0) for name in names])
    prior_bias, strength = (0.0, _LIST_PENALTY) if base else (_PRIOR_BIAS, _PENALTY)
    hidden = torch.randn(len(names), _UNITS, generator=random) * 0.1
    fitted = Ranker(names, hidden, torch.zeros(_UNITS), torch.zeros(_UNITS), torch.zeros(len(names)), torch.zeros(()))
    parameters = [value.requires_grad_() for value in vars(fitted).values() if isinstance(value, Tensor)]

    def on_raw_features() -> Ranker:
        hidden, direct = fitted.hidden / spread[:, None], fitted.direct / spread
        bias = fitted.bias + prior_bias - mean @ direct
        return Ranker(names, hidden, fitted.hidden_bias - mean @ hidden, fitted.output, direct + prior, bias)

    optimizer = torch.optim.Adam(parameters, 0.03)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _STEPS)
    for _ in range(_STEPS):
        view = torch.multinomial(odds, len(samples), replacement=True, generator=random)[sample_of]
        logits = on_raw_features().logits(features * views[view]) + given.gather(1, view[:, None])[:, 0]
        zeros = torch.zeros(len(samples))
        losses = zeros.index_add(0, sample_of, logits.clamp(max=60).exp()).log1p() - zeros.index_add(
            0, sample_of, logits * is_gold
        )
        penalty = sum(value.square().sum() for value in (fitted.hidden, fitted.output, fitted.direct))
        optimizer.zero_grad()
        ((losses @ weights + strength * penalty) / weights.sum()).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        return replace(on_raw_features(), output=fitted.output.detach())


def _weights(samples: Sequence[Sample]) -> Tensor:
    """Mentions of one entity tend to be right or wrong together, so they count for less than their number."""
    repeats = Counter((sample.condition, sample.early, sample.gold) for sample in samples)
    return torch.tensor(
        [
            _WEIGHTS[sample.condition]
            * (_EARLY_WEIGHT if sample.early else 1)
            * (1 if sample.seen else _UNSEEN_WEIGHT)
            * (
                _ABSENT_WEIGHT
                if sample.gold is None
                else repeats[sample.condition, sample.early, sample.gold] ** -_DAMPING
            )
            for sample in samples
        ]
    )


def fit_thresholds(samples: Sequence[Sample], ranker: Ranker) -> dict[str, dict[str, float]]:
    """The three thresholds for each of the two scores."""
    clean, incomplete = ([sample for sample in samples if sample.condition == name] for name in ("clean", "incomplete"))
    absent = np.array([sample.gold is None for sample in incomplete])
    thresholds = {}
    for name, scorer in (("beam", None), ("ranker", ranker)):
        scores, right = answers(clean, scorer)
        thresholds[name] = {"linkable": linkable_threshold(scores, smoothed(scores, right))}
        scores, right = answers(incomplete, scorer)
        likely_right, likely_absent = smoothed(scores, right), smoothed(scores, absent)
        for kind, worth in _NOT_FOUND_WORTH.items():
            thresholds[name][kind] = open_threshold(scores, likely_right, worth * likely_absent)
    return thresholds


def answers(samples: Sequence[Sample], ranker: Ranker | None) -> tuple[np.ndarray, np.ndarray]:
    """The score of each sample's best candidate, and whether it is right."""
    scores = (
        ranker.score([sample.evidence for sample in samples]) if ranker else [sample.beam_scores for sample in samples]
    )
    best = [max(each.items(), key=lambda pair: pair[1], default=(-1, 0.0)) for each in scores]
    right = [entity == sample.gold for (entity, _), sample in zip(best, samples)]
    return np.array([score for _, score in best]), np.array(right)
