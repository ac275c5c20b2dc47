"""What the search is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

DEFAULT_BEAMS = 5


@dataclass(frozen=True)
class Settings:
    beams: int = DEFAULT_BEAMS
    margin: float = 1.5  # a prefix whose log probability lies this far below its query's best is dropped
    likeness: float = 0.7  # the cosine from which repeats of a mention in a window share one search


@dataclass(frozen=True, slots=True)
class Forced:
    """A name to score whether or not the beams find it."""

    tokens: Sequence[int]  # with `</s>`
    slack: float  # added to the margin


@dataclass(frozen=True, slots=True)
class Request:
    forced: Sequence[Forced] = ()
    free: bool = True  # whether to search the trie as well


@dataclass(frozen=True, slots=True)
class Hypotheses:
    """A query's results. Scores are log probabilities over the whole vocabulary, not just the allowed tokens."""

    names: dict[int, float] = field(default_factory=dict)  # by the trie's numbers
    forced: list[tuple[float, int]] = field(default_factory=list)  # the score, and how many tokens were left unscored
