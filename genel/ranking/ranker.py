"""A small network that turns each candidate's evidence into the probability that it is the right one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from genel.ranking.evidence import FEATURES, Features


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

    def judge(self, evidence: Sequence[Features]) -> Tensor:
        """The logit of each candidate of each mention."""
        features = np.concatenate([each.features for each in evidence])
        logits = self.logits(torch.from_numpy(features[:, [list(FEATURES).index(name) for name in self.features]]))
        if self.for_lists and (listed := [each for each in evidence if each.limited]):
            rows = np.repeat([each.limited for each in evidence], [len(each.entities) for each in evidence])
            logits[torch.from_numpy(rows)] += self.for_lists.judge(listed)
        return logits

    def score(self, evidence: Sequence[Features]) -> list[dict[int, float]]:
        if not evidence:
            return []
        odds = iter(self.judge(evidence).double().clamp(-100, 100).exp().tolist())
        scores = []
        for each in evidence:
            own = dict(zip(each.entities, odds))
            total = 1 + sum(own.values())
            scores.append({entity: value / total for entity, value in own.items()})
        return scores

    def to_json(self) -> dict[str, Any]:
        tensors = {name: value.tolist() for name, value in vars(self).items() if isinstance(value, Tensor)}
        return {"features": self.features, **tensors, "for_lists": self.for_lists and self.for_lists.to_json()}

    @classmethod
    def from_json(cls, table: dict[str, Any]) -> Ranker:
        tensors = {name: torch.tensor(value) for name, value in table.items() if name not in ("features", "for_lists")}
        for_lists = cls.from_json(table["for_lists"]) if table.get("for_lists") else None
        return cls(table["features"], **tensors, for_lists=for_lists)
