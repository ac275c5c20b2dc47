"""Moves a trained ranker and its thresholds towards a few new labels, the further the more there are."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.functional import pad

from genel.evaluation.rates import Rates
from genel.ranking.ranker import Ranker
from genel.training.ranker.fitting import Results, fit_correction
from genel.training.ranker.samples import ABSENT, Samples
from genel.training.ranker.thresholds import fit_thresholds

_PENALTY = 300.0  # on the correction's squared weights, in mentions' worth of loss
_FOUND, _FOUND_WEIGHT = "form_found", 2.0
_OLD_THRESHOLDS = 500  # mentions that they count as


@dataclass(frozen=True)
class Decider:
    ranker: Ranker
    thresholds: dict[str, dict[str, float]]  # by score, then by name

    def adapted(self, results: Results, seed: int) -> Decider:
        base = _heeding_not_found(self.ranker)
        ranker = _summed(base, fit_correction(results, seed, base, _PENALTY))
        mentions = sum(len(samples.gold) for condition, samples in results if condition.kind == "clean")
        share, thresholds = mentions / (mentions + _OLD_THRESHOLDS), fit_thresholds(results, ranker)
        for score, new in thresholds.items():
            old = self.thresholds[score]
            new |= {name: share * new[name] + (1 - share) * old.get(name, old["open"]) for name in new}
        return Decider(ranker, thresholds)

    def outcomes(self, samples: Samples) -> np.ndarray:
        """Whether each mention has an entity, has it as its best candidate, and is answered: [3, mentions]."""
        scores, right = samples.answers(self.ranker)
        return np.array([samples.gold != ABSENT, right, scores >= self.thresholds["ranker"]["open"]])


def figures_of(outcomes: np.ndarray) -> dict[str, float]:
    linkable, right, answered = outcomes
    figures = {}
    if linkable.any():
        figures["accuracy"] = right[linkable].mean()
        figures["F1"] = Rates.of(linkable.sum(), answered[linkable].sum(), (right & answered).sum()).f1
    return figures if linkable.all() else figures | {"NOT_FOUND": 1 - answered[~linkable].mean()}


def _heeding_not_found(ranker: Ranker) -> Ranker:
    """Its own labels had no NOT_FOUND, and a few new ones would teach it too little of them."""
    if _FOUND not in ranker.features:
        hidden, direct = pad(ranker.hidden, (0, 0, 0, 1)), pad(ranker.direct, (0, 1))
        ranker = replace(ranker, features=[*ranker.features, _FOUND], hidden=hidden, direct=direct)
    place = torch.tensor(ranker.features.index(_FOUND))
    return replace(ranker, direct=ranker.direct.index_fill(0, place, _FOUND_WEIGHT))


def _summed(base: Ranker, correction: Ranker) -> Ranker:
    """One network with the hidden units of both. The correction reads every feature that the base does."""
    rows = torch.tensor(list(map(correction.features.index, base.features)))
    hidden = torch.zeros(len(correction.features), len(base.output)).index_copy(0, rows, base.hidden)
    return Ranker(
        correction.features,
        torch.cat([hidden, correction.hidden], 1),
        torch.cat([base.hidden_bias, correction.hidden_bias]),
        torch.cat([base.output, correction.output]),
        correction.direct.index_add(0, rows, base.direct),
        base.bias + correction.bias,
        base.for_lists,
    )
