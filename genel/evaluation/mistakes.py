"""A table of the wrong answers, for a person to read."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from genel.evaluation.answers import Pair
from genel.evaluation.kbs import Kb
from genel.evaluation.scores import Meaning, meanings, ranked_meanings
from genel.formats.cells import as_text
from genel.kb.titles import NOT_FOUND
from genel.storage.files import replacing

_CONTEXT = 100  # characters on each side
_COLUMNS = (
    *("document", "start", "end", "mention", "context", "gold", "answer", "score", "kind"),
    *("best_candidate", "gold_description", "candidate_description"),
)


def write_mistakes(pairs: Iterable[Pair], kb: Kb, path: Path) -> Counter[str]:
    """Returns how many there are of each kind."""
    kinds = Counter[str]()
    with replacing(path) as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for pair in pairs:
            gold, answer = meanings(pair, kb)
            if gold == answer or not (pair.gold.title or pair.gold.nil or pair.found):
                continue
            ranked = ranked_meanings(pair.answer, kb)
            kinds[kind := _kind(pair, gold, ranked)] += 1
            best = next(iter(ranked), None)
            score = next((f"{score:.4f}" for _, score in pair.answer.ranked[:1] if score is not None), "")
            labels = _title(gold, kb) or NOT_FOUND * pair.gold.nil, _title(answer, kb) or NOT_FOUND
            descriptions = (kb.description(each) if isinstance(each, int) else "" for each in (gold, best))
            writer.writerow(map(as_text, (*_place(pair), *labels, score, kind, _title(best, kb), *descriptions)))
    return kinds


def _kind(pair: Pair, gold: Meaning, ranked: list[Meaning]) -> str:
    """The first step at which the gold entity was lost."""
    answer = pair.answer
    if not answer.given:
        return "not found"
    if gold is None and not pair.gold.nil:
        return "not in the gold"
    if not isinstance(gold, int):
        return "not in the KB"
    if not answer.listed:
        return "wrong entity" if answer.title else "no answer"
    if gold not in ranked:
        return "not a candidate"
    return "under the threshold" if answer.title is None and ranked[0] == gold else "outranked"


def _place(pair: Pair) -> tuple[str, ...]:
    """The document, the offsets, the mention and its context; or only the id of a submission's row."""
    if pair.document is None:
        return str(pair.gold.rows[0]), "", "", "", ""
    text, start, end, words = pair.document.text, pair.gold.start, pair.gold.end, pair.document.surface(pair.gold)
    context = f"{text[max(start - _CONTEXT, 0) : start]}[[{words}]]{text[end : end + _CONTEXT]}"
    return str(pair.document.id), str(start), str(end), words, " ".join(context.split())


def _title(entity: Meaning, kb: Kb) -> str:
    return kb.title(entity) if isinstance(entity, int) else entity or ""
