"""The mentions to score, each with its gold label and its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats.pairing import ByRow, ByText, Predictions, check_answered, check_order, rows_of
from genel.formats.predictions import LEFT_OUT, Answer


@dataclass(frozen=True, slots=True)
class Pair:
    gold: Mention  # with no label for a link at a span that the gold lacks
    answer: Answer
    document: Document | None = None  # two submissions have no text
    found: bool = False  # whether the system had to find the span, so that a link without a gold entity counts


def pair_mentions(predictions: Predictions, gold: Sequence[Document]) -> Iterator[Pair]:
    for document, answers in predictions.pair(gold):
        yield from (Pair(mention, answer, document) for mention, answer in zip(document.mentions, answers))


def pair_spans(predictions: ByText, gold: Sequence[Document]) -> Iterator[Pair]:
    """A pair for each span that either side has."""
    for document in gold:
        twin, answers = predictions.twin(document)
        labels = {(m.start, m.end): m for m in document.mentions}
        links = {(m.start, m.end): answer for m, answer in zip(twin.mentions, answers)}
        for span in sorted(labels | links):
            yield Pair(labels.get(span, Mention(*span)), links.get(span, LEFT_OUT), document, found=True)


def pair_rows(predictions: Predictions, solution: ByRow) -> list[Pair]:
    """A pair for each row of the solution, which has only those that are scored."""
    labels = {row: answer.title for row, answer in solution.answers.items() if answer.title}
    if isinstance(predictions, ByRow):
        return [Pair(Mention(0, 0, title, rows=(row,)), predictions.answer(row)) for row, title in labels.items()]
    check_answered(predictions.path, predictions.predictions)
    pairs, numbered = [], []
    held = [each for each in predictions.predictions if each.document]
    for each, (document, rows) in zip(held, rows_of(each.document for each in held if each.document)):
        for mention, answer, own in zip(document.mentions, each.answers, rows):
            for title in filter(None, (labels.pop(row, None) for row in own)):
                pairs.append(Pair(Mention(mention.start, mention.end, title), answer, document))
                numbered += [] if mention.rows else [(document.surface(mention), answer.title, title)]
    if labels:
        raise GenelError(
            f"{predictions.path}: lacks id {min(labels)} of {solution.path}; predict on the same documents"
        )
    check_order(solution.path, numbered)
    return pairs
