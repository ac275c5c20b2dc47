import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from genel.assets import DEFAULT_KB
from genel.cli import options
from genel.cli.display import print_table
from genel.errors import GenelError
from genel.evaluation.rates import Rates

Task = Literal["link", "end-to-end", "tag", "senses"]


def evaluate(
    predictions: Annotated[Path, Argument(help="A file that `predict`, `tag` or `same-sense` wrote.")],
    gold: Annotated[Path, Option(help="A solution, or any labelled file that they read.")],
    kb: options.Kb = None,
    task: Annotated[Task | None, Option(help="What to score.", show_default="by what the files hold")] = None,
    split: options.Split = None,
    as_json: options.Json = False,
) -> None:
    """Print precision, recall and F1."""
    task = task or _task_of(predictions, gold, split)
    if task == "senses":
        _evaluate_senses(predictions, gold, as_json)
    elif task == "tag":
        _evaluate_tags(predictions, gold, split, as_json)
    else:
        _evaluate_links(predictions, gold, kb, task == "end-to-end", split, as_json)


def _task_of(predictions: Path, gold: Path, split: str | None) -> Task:
    from genel.formats import read_documents, wic
    from genel.formats.competition import is_submission

    if wic.holds_answers(predictions):
        return "senses"
    if is_submission(predictions) or is_submission(gold):
        return "link"
    golds = [mention for document in read_documents(gold, split=split) for mention in document.mentions]
    if not any(mention.title for mention in golds) and any(mention.type for mention in golds):
        return "tag"
    # The tagger gives each mention a type, and its spans are not quite the gold's.
    found = [mention for document in read_documents(predictions) for mention in document.mentions]
    differ = {(m.start, m.end) for m in found} != {(m.start, m.end) for m in golds}
    return "end-to-end" if differ and all(mention.type for mention in found) else "link"


def _evaluate_links(
    predictions: Path, gold: Path, kb: Path | None, found: bool, split: str | None, as_json: bool
) -> None:
    from genel.evaluation.answers import pair_answers, pair_documents, pair_spans
    from genel.evaluation.scores import score
    from genel.kb.index import KnowledgeBase

    index = KnowledgeBase(kb or DEFAULT_KB)
    pairs = pair_spans(pair_documents(predictions, gold, split)) if found else pair_answers(predictions, gold, split)
    scores = score(pairs, index)
    options.note_small_kb(kb, len(index))
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    _print_rates(scores)
    print(
        f"{scores.correct:,} right of {scores.answered:,} answered of {scores.mentions:,} mentions; "
        f"{scores.gold_outside_kb:,} gold labels lie outside the KB" + "; scored end to end" * found
    )


def _evaluate_tags(predictions: Path, gold: Path, split: str | None, as_json: bool) -> None:
    from genel.evaluation.answers import pair_documents
    from genel.evaluation.spans import score_spans

    scores = score_spans((one.mentions, other.mentions) for one, other in pair_documents(predictions, gold, split))
    if as_json:
        print(json.dumps(asdict(scores.typed) | {key: asdict(scores)[key] for key in ("untyped", "by_type")}))
        return
    rows = [*scores.by_type.items(), ("all", scores.typed), ("all, without types", scores.untyped)]
    cells = ((name, *(f"{rate:.4f}" for rate in (r.precision, r.recall, r.f1)), f"{r.mentions:,}") for name, r in rows)
    print_table(("type", "precision", "recall", "F1", "mentions"), cells)


def _evaluate_senses(predictions: Path, gold: Path, as_json: bool) -> None:
    from genel.formats import wic

    answers, labels = (
        wic.read_answers(predictions),
        wic.read_answers(wic.gold_path(gold) if ".data." in gold.name else gold),
    )
    if len(answers) != len(labels):
        raise GenelError(f"{predictions}: has {len(answers):,} answers, and {gold} has {len(labels):,}")
    accuracy = sum(answer == label for answer, label in zip(answers, labels)) / len(labels)
    rates = Rates.of(sum(labels), sum(answers), sum(answer and label for answer, label in zip(answers, labels)))
    if as_json:
        print(json.dumps({"accuracy": accuracy, "precision": rates.precision, "recall": rates.recall, "f1": rates.f1}))
        return
    print(f"accuracy  {accuracy:.4f}")
    _print_rates(rates)


def _print_rates(rates: Rates) -> None:
    print(f"precision {rates.precision:.4f}\nrecall    {rates.recall:.4f}\nF1        {rates.f1:.4f}")
