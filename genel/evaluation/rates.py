"""Precision, recall and F1."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rates:
    mentions: int  # in the gold
    answered: int
    correct: int
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, mentions: int, answered: int, correct: int) -> Rates:
        rates = correct / max(answered, 1), correct / max(mentions, 1), 2 * correct / max(answered + mentions, 1)
        return cls(mentions, answered, correct, *rates)
