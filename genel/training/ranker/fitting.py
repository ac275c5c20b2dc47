"""Fits the ranker: the cross-entropy of the right candidate, or of "none" where that is missing."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from genel.ranking.ranker import Ranker
from genel.training.ranker.conditions import Condition
from genel.training.ranker.samples import ABSENT, Samples

type Results = Sequence[tuple[Condition, Samples]]
_ABSENT_WEIGHT = 0.3  # of a mention whose entity was taken out of the KB
_DAMPING = 0.15
# The groups of features that a poorer KB leaves at zero, with the share of the mentions that are shown so.
_VIEWS = {
    (): 0.8,
    ("popularity",): 0.04,
    ("popularity", "aliases", "descriptions"): 0.04,
    ("counts",): 0.04,
    ("popularity", "counts", "anchors"): 0.08,
}
_PRIOR, _PRIOR_BIAS = {"behind": 1.0, "probability": -1.0}, 3.0  # with little to learn from, follow the generator
_UNITS, _BATCH = 64, 1024
_EPOCHS, _LEAST_STEPS = 12, 100
_PENALTY, _LIST_PENALTY = 40.0, 100.0  # on squared weights, in mentions' worth of loss


def fit_ranker(results: Results, seed: int, without: Collection[str] = ()) -> Ranker:
    """`without` names groups of features."""
    free, listed = ([each for each in results if (each[0].kind == "listed") == flag] for flag in (False, True))
    ranker = _fit(free, {"lists", *without}, seed)
    return replace(ranker, for_lists=_fit(listed, without, seed, ranker, _LIST_PENALTY)) if listed else ranker


def fit_correction(results: Results, seed: int, base: Ranker, penalty: float) -> Ranker:
    """What to add to the logits of a ranker for mentions with no list."""
    return _fit(results, {"lists"}, seed, base, penalty)


def _fit(
    results: Results, without: Collection[str], seed: int, base: Ranker | None = None, penalty: float = _PENALTY
) -> Ranker:
    """With a `base`, the result is what to add to its logits, which keeps its order where samples are few."""
    samples = Samples.join([samples for _, samples in results])
    weights = torch.from_numpy(np.concatenate([_weights(condition, own.gold) for condition, own in results]))
    groups = {name: group for name, group in samples.features.groups.items() if group not in without}
    names = list(groups)
    views = torch.tensor([[group not in lacking for group in groups.values()] for lacking in _VIEWS])
    table = torch.from_numpy(samples.features.select(names))
    mean, spread = table.mean(0), table.std(0, correction=0).clamp(min=0.25)
    prior = torch.tensor([0.0 if base else _PRIOR.get(name, 0.0) for name in names])
    prior_bias = 0.0 if base else _PRIOR_BIAS

    random = torch.Generator().manual_seed(seed)
    hidden = torch.randn(len(names), _UNITS, generator=random) * 0.1
    fitted = Ranker(names, hidden, torch.zeros(_UNITS), torch.zeros(_UNITS), torch.zeros(len(names)), torch.zeros(()))
    parameters = [value.requires_grad_() for value in vars(fitted).values() if isinstance(value, Tensor)]

    def on_raw_features() -> Ranker:
        hidden, direct = fitted.hidden / spread[:, None], fitted.direct / spread
        bias = fitted.bias + prior_bias - mean @ direct
        return Ranker(names, hidden, fitted.hidden_bias - mean @ hidden, fitted.output, direct + prior, bias)

    steps = max(_EPOCHS * len(weights) // _BATCH, _LEAST_STEPS)
    optimizer = torch.optim.Adam(parameters, 0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        drawn = torch.multinomial(weights, min(_BATCH, len(weights)), replacement=True, generator=random).numpy()
        batch = samples.features.take(drawn)
        mention = torch.repeat_interleave(torch.from_numpy(batch.sizes))  # [rows]
        view = torch.multinomial(torch.tensor([*_VIEWS.values()]), len(drawn), replacement=True, generator=random)
        features = torch.from_numpy(batch.select(names)) * views[view[mention]]
        logits = on_raw_features().logits(features)
        if base:
            logits = logits + base.logits(features[:, list(map(names.index, base.features))])
        is_gold = torch.from_numpy(batch.entity == np.repeat(samples.gold[drawn], batch.sizes))
        normalisers = torch.zeros(len(drawn)).index_add(0, mention, logits.clamp(max=60).exp()).log1p()
        squares = sum(value.square().sum() for value in (fitted.hidden, fitted.output, fitted.direct))
        optimizer.zero_grad()
        ((normalisers.sum() - logits[is_gold].sum()) / len(drawn) + penalty * squares / weights.sum()).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        return replace(on_raw_features(), output=fitted.output.detach())


def _weights(condition: Condition, gold: np.ndarray) -> np.ndarray:
    """Mentions of one entity tend to be right or wrong together, so they count for less than their number."""
    _, entity, repeats = np.unique(gold, return_inverse=True, return_counts=True)
    absent = 1.0 if condition.kb else _ABSENT_WEIGHT
    return condition.weight * np.where(gold == ABSENT, absent, repeats[entity] ** -_DAMPING)
