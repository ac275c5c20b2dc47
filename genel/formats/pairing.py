"""Finds a system's answer for each mention of some documents. `evaluate`, `compare` and `--candidates` share it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats import kilt
from genel.formats.competition import is_submission, read_submission
from genel.formats.predictions import LEFT_OUT, Answer, Prediction, answer_of, read_predicted
from genel.kb.titles import fold, spellings, unqualified

type Predictions = ByText | ByLine | ByRow
type Paired = Iterator[tuple[Document, list[Answer]]]  # an answer for each of the document's mentions
_CURE = "predict on the same documents"


def read_predictions(path: Path) -> Predictions:
    if is_submission(path):
        return ByRow(path)
    predictions = read_predicted(path)
    if not predictions:
        raise GenelError(f"{path}: is empty")
    return ByLine(path, predictions) if all(each.is_kilt for each in predictions) else ByText(path, predictions)


class ByText:
    """Documents are told by their texts. Ids only choose among equal texts, since they may be mere line numbers."""

    def __init__(self, path: Path, predictions: Sequence[Prediction]) -> None:
        self.path, self.predictions = path, predictions
        self._documents, self._answers = _Queues[Prediction](), _Queues[Answer]()
        for each in predictions:
            if each.document is None:
                raise GenelError(f"{path}: document {each.id} has no text")
            text = _key(each.document.text)
            self._documents.add(each, (text, each.id), text)
            for mention, answer in zip(each.document.mentions, each.answers):
                self._answers.add(answer, (text, *_span(mention), each.id), (text, *_span(mention)))

    def twin(self, document: Document) -> tuple[Document, list[Answer]]:
        """The system's own document with this text, and its answers."""
        text = _key(document.text)
        if (found := self._documents.take((text, str(document.id)), text)) and found.document:
            return found.document, found.answers
        renamed = any(each.id == str(document.id) for each in self.predictions)
        raise GenelError(
            f"{self.path}: {'has another text for' if renamed else 'lacks'} document {document.id}; {_CURE}"
        )

    def found_own_spans(self, documents: Iterable[Document]) -> bool:
        """A tagger gives each mention a type, and its spans are not quite those of `documents`."""
        theirs = _spans_by_text(each.document for each in self.predictions if each.document)
        typed = all(m.type for each in self.predictions if each.document for m in each.document.mentions)
        return typed and any(theirs.get(text, spans) != spans for text, spans in _spans_by_text(documents).items())

    def pair(self, documents: Iterable[Document]) -> Paired:
        """A mention may be left out, but not by a system that has other spans in its place."""
        check_answered(self.path, self.predictions)
        for document in documents:
            text, spans = _key(document.text), list(map(_span, document.mentions))
            if all(mention.nil for mention in document.mentions) and text not in self._documents:
                yield document, [LEFT_OUT] * len(spans)  # it has nothing to link
                continue
            twin, _ = self.twin(document)
            answers = [self._answers.take((text, *span, str(document.id)), (text, *span)) for span in spans]
            lacking = [_span(m) for m, answer in zip(document.mentions, answers) if answer is None and not m.nil]
            if lacking and (others := set(map(_span, twin.mentions)).difference(spans)):
                raise GenelError(
                    f"{self.path}: document {document.id} lacks the span {lacking[0]}, and has others "
                    f"such as {min(others)}; predict on the same mentions, or evaluate with --task end-to-end"
                )
            yield document, [answer or LEFT_OUT for answer in answers]


class ByLine:
    """KILT's lines are told by the mention in its context, or by their ids where they have no text."""

    def __init__(self, path: Path, predictions: Sequence[Prediction]) -> None:
        self.path, self.predictions = path, predictions
        self._answers = _Queues[Answer]()
        self._bare: dict[str, Answer] = {}
        for each in predictions:
            if each.document:
                window = _window(each.document, each.document.mentions[0])
                self._answers.add(each.answers[0], (window, each.id), window)
            elif self._bare.setdefault(each.id, each.answers[0]) != each.answers[0]:
                raise GenelError(f"{path}: has two answers with the id {each.id}")

    def pair(self, documents: Iterable[Document]) -> Paired:
        check_answered(self.path, self.predictions)
        windows: dict[str, Hashable] = {}
        for document in documents:
            answers = []
            for number, mention in enumerate(document.mentions):
                id = str(kilt.line_id(document, number, len(document.mentions))).strip()
                window = _window(document, mention)
                if id in self._bare and windows.setdefault(id, window) != window:
                    raise GenelError(f"{self.path}: has only ids to go by, and two mentions have the id {id}")
                if not (answer := self._bare.get(id) or self._answers.take((window, id), window)):
                    raise GenelError(f"{self.path}: lacks the mention {id}, or has another text for it; {_CURE}")
                answers.append(answer)
            yield document, answers


class ByRow:
    """A submission or a solution. Its ids are those of a table of tokens, or else number the mentions."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.answers = {row: answer_of(url) for row, url in read_submission(path).items()}

    def pair(self, documents: Iterable[Document]) -> Paired:
        numbered: list[tuple[str, str | None, str | None]] = []
        for document, rows in rows_of(documents):
            answers = [self.answer(own[0]) for own in rows]
            pairs = zip(document.mentions, answers)
            numbered += [(document.surface(m), m.title, answer.title) for m, answer in pairs if not m.rows]
            yield document, answers
        if numbered and len(numbered) != len(self.answers):
            counts = f"has {len(self.answers):,} rows for {len(numbered):,} mentions"
            raise GenelError(f"{self.path}: {counts}, which it can only follow in order; {_CURE}, or to a .jsonl")
        check_order(self.path, numbered)

    def answer(self, row: int) -> Answer:
        if row not in self.answers:
            raise GenelError(f"{self.path}: lacks id {row}; {_CURE}")
        return self.answers[row]


def rows_of(documents: Iterable[Document]) -> Iterator[tuple[Document, list[tuple[int, ...]]]]:
    """The ids under which a submission gives each mention's answer."""
    numbers = count()
    return ((each, [mention.rows or (next(numbers),) for mention in each.mentions]) for each in documents)


def check_order(path: Path, mentions: Iterable[tuple[str, str | None, str | None]]) -> None:
    """Takes each mention's words, its title in another file, and the title that `path` has at its position.

    Nothing else in a submission says which mention a row is for. A system's mistakes resemble the mention or its
    entity, whereas rows that are out of order resemble neither, and name the entities that other such mentions lack.
    """
    lacked, misfits, fits = Counter[str](), Counter[str](), 0
    for surface, expected, title in mentions:
        if title and _starts(title) & (_starts(surface) | _starts(expected or surface)):
            fits += 1
        else:
            lacked[fold(_name(expected or surface))] += 1
            misfits.update([fold(_name(title))] if title else [])
    misplaced = (lacked & misfits).total()
    if misplaced > 1 and (misplaced > misfits.total() / 2 or misfits.total() > 2 * fits):
        raise GenelError(
            f"{path}: can only follow the mentions in order, and {misplaced:,} of its rows belong to other mentions; "
            f"{_CURE} in the same order, or to a .jsonl"
        )


class _Queues[T]:
    """The values under a key are taken in the order that they came, and the last of them again and again."""

    def __init__(self) -> None:
        self._queues: dict[Hashable, list[T]] = {}
        self._taken = Counter[Hashable]()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._queues

    def add(self, value: T, *keys: Hashable) -> None:
        for key in keys:
            self._queues.setdefault(key, []).append(value)

    def take(self, *keys: Hashable) -> T | None:
        """Under the first key that has any."""
        for key in keys:
            if queue := self._queues.get(key):
                self._taken[key] += 1
                return queue[min(self._taken[key], len(queue)) - 1]
        return None


def check_answered(path: Path, predictions: Sequence[Prediction]) -> None:
    if not any(answer.given for each in predictions for answer in each.answers):
        raise GenelError(f"{path}: holds no answers; no mention has a title or a URL, not even null for NOT_FOUND")


def _span(mention: Mention) -> tuple[int, int]:
    return mention.start, mention.end


def _spans_by_text(documents: Iterable[Document]) -> dict[int, set[tuple[int, int]]]:
    spans: dict[int, set[tuple[int, int]]] = {}
    for document in documents:
        spans.setdefault(_key(document.text), set()).update(map(_span, document.mentions))
    return spans


def _key(text: str) -> int:
    """Formats differ in which white space they put between sentences."""
    return hash(re.sub(r"[^\S ]", " ", text).rstrip())


def _window(document: Document, mention: Mention) -> tuple[int, ...]:
    text, (start, end) = document.text, _span(mention)
    pieces = text[max(start - kilt.CONTEXT, 0) : start], text[start:end], text[end : end + kilt.CONTEXT]
    return tuple(map(_key, pieces))


def _name(reference: str) -> str:
    return unqualified(spellings(reference)[1])


def _starts(reference: str) -> set[str]:
    """The first letters of the name and of each word in it."""
    name = _name(reference)
    return {fold(part)[:4] for part in (name, *re.findall(r"[^\W_]+", name))}
