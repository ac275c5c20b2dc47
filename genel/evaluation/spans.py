"""Scores found spans against gold ones. A span is right if both its ends are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from genel.documents import Mention
from genel.evaluation.rates import Rates


@dataclass(frozen=True)
class SpanScores:
    typed: Rates
    untyped: Rates
    by_type: dict[str, Rates]


def score_spans(documents: Iterable[tuple[Sequence[Mention], Sequence[Mention]]]) -> SpanScores:
    """Each document gives its gold mentions, nested ones too, and its predicted ones."""
    typed: list[Counter[str]] = [Counter(), Counter(), Counter()]  # gold, predicted and both
    untyped = [0, 0, 0]
    for pair in documents:
        gold, predicted = ({(m.start, m.end, m.type or "") for m in mentions} for mentions in pair)
        for counts, spans in zip(typed, (gold, predicted, gold & predicted)):
            counts.update(kind for *_, kind in spans)
        gold_ends, predicted_ends = ({span[:2] for span in spans} for spans in (gold, predicted))
        for place, ends in enumerate((gold_ends, predicted_ends, gold_ends & predicted_ends)):
            untyped[place] += len(ends)
    by_type = {kind: Rates.of(*(counts[kind] for counts in typed)) for kind in sorted(typed[0] | typed[1])}
    return SpanScores(Rates.of(*(counts.total() for counts in typed)), Rates.of(*untyped), by_type)
