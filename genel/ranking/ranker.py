"""A small network that turns each candidate's features into the probability that it is the right one."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from genel.ranking.features import Features

# What model formats 1 to 4 call some features.
_RENAMED = {"mended": "corrected", "merit": "composed_score", "merit_behind": "composed_behind"}
_RENAMED |= {"label_form": "unqualified_form", "stem_form": "base_form"}


@dataclass(frozen=True)
class Ranker:
    """A softmax over a mention's candidates and "none of them", whose logit is 0."""

    features: list[str]
    hidden: Tensor  # [features, units]
    hidden_bias: Tensor  # [units]
    output: Tensor  # [units]
    direct: Tensor  # [features]
    bias: Tensor  # []
    for_lists: Ranker | None = None  # adds to the logits of a mention that came with a list of candidates

    def logits(self, features: Tensor) -> Tensor:
        return torch.tanh(features @ self.hidden + self.hidden_bias) @ self.output + features @ self.direct + self.bias

    def probabilities(self, features: Features) -> np.ndarray:
        """[rows]"""
        logits = self.logits(torch.from_numpy(features.select(self.features)))
        if self.for_lists and features.limited.any():
            listed = torch.from_numpy(np.repeat(features.limited, features.sizes))
            logits += listed * self.for_lists.logits(torch.from_numpy(features.select(self.for_lists.features)))
        odds, mention = (
            logits.double().clamp(-100, 100).exp().numpy(),
            np.repeat(np.arange(len(features.sizes)), features.sizes),
        )
        return odds / (1 + np.bincount(mention, odds)[mention])

    def score(self, features: Features) -> list[dict[int, float]]:
        """For each mention, the probability of each of its entities."""
        rows = zip(features.entity.tolist(), self.probabilities(features).tolist())
        return [dict(islice(rows, size)) for size in features.sizes.tolist()]

    def to_json(self) -> dict[str, Any]:
        tensors = {name: value.tolist() for name, value in vars(self).items() if isinstance(value, Tensor)}
        return {"features": self.features, **tensors, "for_lists": self.for_lists and self.for_lists.to_json()}

    @classmethod
    def from_json(cls, table: dict[str, Any]) -> Ranker:
        tensors = {name: torch.tensor(value) for name, value in table.items() if name not in ("features", "for_lists")}
        for_lists = cls.from_json(table["for_lists"]) if table.get("for_lists") else None
        return cls([_RENAMED.get(name, name) for name in table["features"]], **tensors, for_lists=for_lists)
