"""Reads a file of predictions and a file of gold labels, of any two formats, and pairs their answers."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from genel.documents import Document
from genel.errors import GenelError
from genel.formats import read_documents, read_predicted
from genel.formats.competition import is_submission, read_submission


@dataclass(frozen=True)
class Pair:
    gold: str | None  # None for a link at a span that the gold lacks
    predicted: str | None


def pair_answers(predictions: Path, gold: Path, split: str | None = None) -> list[Pair]:
    """A pair for each mention that has a gold label: by id if either file is a submission, else by span."""
    by_id = is_submission(predictions) or is_submission(gold)
    predicted = _answers(predictions, by_id)
    labels = {key: title for key, title in _answers(gold, by_id, split).items() if title is not None}
    if not labels:
        raise GenelError(f"{gold}: holds no gold labels")
    if missing := [key for key in labels if key not in predicted]:
        what = "id" if by_id else "mention (document, start, end, repeat)"
        raise GenelError(
            f"{predictions}: lacks {len(missing):,} of the {len(labels):,} mentions in {gold}, the first being "
            f"{what} {missing[0]}; predict on the same documents, or score with --task end-to-end"
        )
    return [Pair(title, predicted[key]) for key, title in labels.items()]


def pair_documents(predictions: Path, gold: Path, split: str | None = None) -> list[tuple[Document, Document]]:
    """Each gold document, and the predicted one with the same text: the one with its id, or else the next."""
    by_text: dict[str, dict[int, Document]] = {}
    for number, document in enumerate(read_predicted(predictions)):
        by_text.setdefault(document.text, {})[number] = document
    pairs = []
    for document in read_documents(gold, split=split):
        if not (alike := by_text.get(document.text)):
            raise GenelError(f"{predictions}: lacks the text of document {document.id} of {gold}; predict on the same")
        namesakes = (number for number, other in islice(alike.items(), 100) if str(other.id) == str(document.id))
        pairs.append((document, alike.pop(next(namesakes, next(iter(alike))))))
    if not any(document.mentions for document, _ in pairs):
        raise GenelError(f"{gold}: holds no gold mentions")
    return pairs


def pair_spans(documents: Iterable[tuple[Document, Document]]) -> list[Pair]:
    """A pair for each span that either side links."""
    pairs = []
    for pair in documents:
        gold, predicted = ({(m.start, m.end): m.title for m in each.mentions if m.title} for each in pair)
        pairs += [Pair(gold.get(span), predicted.get(span)) for span in gold | predicted]
    return pairs


def _answers(path: Path, by_id: bool, split: str | None = None) -> dict[Hashable, str | None]:
    answers: dict[Hashable, str | None] = {}
    if is_submission(path):
        answers.update(read_submission(path).items())
        return answers
    numbers = count()
    repeats: dict[Hashable, count[int]] = {}
    for document in read_documents(path, split=split):
        for mention in document.mentions:
            if by_id:
                answers.update(dict.fromkeys(mention.rows or (next(numbers),), mention.title))
            else:
                span = (str(document.id), mention.start, mention.end)
                answers[*span, next(repeats.setdefault(span, count()))] = mention.title
    return answers
