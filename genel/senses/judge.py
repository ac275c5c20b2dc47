"""Whether a word has the same sense in two sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from genel.assets import SENSES
from genel.errors import GenelError
from genel.formats.wic import Uses
from genel.model.bart import Encoder
from genel.model.precision import choose_device, choose_precision
from genel.model.pretrained import Pretrained
from genel.model.saved import SavedModel
from genel.senses.network import SenseNetwork


@dataclass(frozen=True, slots=True)
class Judgement:
    word: str
    same: bool
    probability: float  # that the senses are the same


class SenseJudge(Pretrained):
    """Made by `SenseJudge.load`."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        saved = SavedModel(arguments["model"] or SENSES, "senses")
        super().__init__(arguments, saved)
        device = choose_device(arguments["device"])
        body, self._vocabulary = saved.network(Encoder, device, choose_precision(arguments["precision"], device))
        self._network = SenseNetwork(body)
        saved.fill_head(self._network.task.to(device))

    @classmethod
    def load(cls, model: str | Path | None = None, *, device: str = "auto", precision: str = "auto") -> SenseJudge:
        return cls({"model": cls.pinned(model), "device": device, "precision": precision})

    def judge(self, word: str, first: str, second: str) -> Judgement:
        """The word may be inflected in either sentence."""
        return self._judge([word], first, second)[0]

    def judge_shared(self, first: str, second: str) -> list[Judgement]:
        """Each content word that the two sentences share."""
        from genel.senses.words import shared_words

        if not (words := shared_words(first, second)):
            raise GenelError("the two sentences share no content word")
        return self._judge(words, first, second)

    def probabilities(self, pairs: Sequence[Uses]) -> list[float]:
        logits, manifest = self._network.judge(pairs, self._vocabulary, self.saved.window), self.saved.manifest
        return (1 / (1 + np.exp(-manifest["scale"] * (logits + manifest["shift"])))).tolist()

    def _judge(self, words: Sequence[str], first: str, second: str) -> list[Judgement]:
        from genel.senses.words import find_use

        chances = self.probabilities([(find_use(word, first), find_use(word, second)) for word in words])
        return [Judgement(word, chance > 0.5, chance) for word, chance in zip(words, chances)]
