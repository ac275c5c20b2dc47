import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from genel.cli import options
from genel.cli.display import print_table
from genel.documents import Document
from genel.errors import GenelError
from genel.evaluation.rates import Rates
from genel.runtime.progress import console
lazy from genel.evaluation.answers import Pair, pair_mentions, pair_rows, pair_spans
lazy from genel.evaluation.kbs import JoinedKbs
lazy from genel.evaluation.mistakes import write_mistakes
lazy from genel.evaluation.scores import score
lazy from genel.evaluation.spans import score_spans
lazy from genel.formats import check_apart, read_documents, wic
lazy from genel.formats.competition import is_submission
lazy from genel.formats.pairing import ByRow, ByText, read_predictions
lazy from genel.inference.default_kb import open_kb
lazy from genel.inference.kb_sources import list_sources

Task = Literal["link", "end-to-end", "tag", "senses"]


def evaluate(
    predictions: Annotated[Path, Argument(help="A file that `predict`, `tag` or `same-sense` wrote.")],
    gold: Annotated[Path, Option(help="A solution, or any labelled file that they read.")],
    kb: options.Kbs = None,
    task: Annotated[Task | None, Option(help="What to score.", show_default="by what the files hold")] = None,
    split: options.Split = None,
    errors: Annotated[Path | None, Option(help="A .csv in which to list the wrong links, and why.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print precision, recall and F1."""
    if errors:
        check_apart(errors, predictions, gold)
        if errors.suffix.lower() != ".csv" or errors.is_dir():
            raise GenelError(f"{errors}: --errors needs the name of a file that ends in .csv")
    if task == "senses" or (task is None and wic.holds_answers(predictions)):
        _refuse_errors(errors, "senses")
        return _evaluate_senses(predictions, gold, as_json)
    system, solution = read_predictions(predictions), ByRow(gold) if is_submission(gold) else None
    documents = [] if solution else list(read_documents(gold, split=split))
    if task is None and isinstance(system, ByText):
        task = _task_of(system, documents)
    if task in (None, "link"):
        pairs = pair_rows(system, solution) if solution else list(pair_mentions(system, documents))
    elif solution or not isinstance(system, ByText):
        raise GenelError(f"--task {task} needs whole documents in both files, which submissions and KILT lack")
    elif task == "tag":
        _refuse_errors(errors, "tags")
        return _evaluate_tags(system, documents, gold, as_json)
    else:
        pairs = list(pair_spans(system, documents))
    if not any(pair.gold.title or pair.gold.nil for pair in pairs):
        raise GenelError(f"{gold}: holds no gold labels")
    _evaluate_links(pairs, kb, errors, as_json)


def _task_of(system: ByText, gold: list[Document]) -> Task:
    mentions = [mention for document in gold for mention in document.mentions]
    if not any(mention.title for mention in mentions) and any(mention.type for mention in mentions):
        return "tag"
    return "end-to-end" if system.found_own_spans(gold) else "link"


def _refuse_errors(errors: Path | None, scored: str) -> None:
    if errors:
        raise GenelError(f"--errors lists wrong links, and these files are scored as {scored}")


def _evaluate_links(pairs: list[Pair], kb: list[Path] | None, errors: Path | None, as_json: bool) -> None:
    kbs = list(map(open_kb, sources := list_sources(kb)))
    index = JoinedKbs(kbs) if len(kbs) > 1 else kbs[0]
    scores = score(pairs, index)
    for source, each in zip(sources, kbs):
        options.note_default_kb(source, len(each))
    if errors:
        kinds = write_mistakes(pairs, index, errors)
        counts = "".join(f", {count:,} {kind}" for kind, count in kinds.most_common())
        console.print(f"Listed {kinds.total():,} errors{counts}; wrote {errors}")
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    _print_rates(scores)
    print(
        f"{scores.correct:,} right of {scores.answered:,} answered of {scores.mentions:,} mentions; "
        f"{scores.gold_outside_kb:,} gold labels lie outside the KB" + "; scored end to end" * pairs[0].found
    )
    if scores.gold_not_found:
        print(f"{scores.gold_not_found_linked:,} wrongly linked of {scores.gold_not_found:,} more labelled NOT_FOUND")


def _evaluate_tags(system: ByText, documents: list[Document], gold: Path, as_json: bool) -> None:
    if not any(document.mentions for document in documents):
        raise GenelError(f"{gold}: holds no gold mentions")
    scores = score_spans((document.mentions, system.twin(document)[0].mentions) for document in documents)
    if as_json:
        print(json.dumps(asdict(scores.typed) | {key: asdict(scores)[key] for key in ("untyped", "by_type")}))
        return
    rows = [*scores.by_type.items(), ("all", scores.typed), ("all, without types", scores.untyped)]
    cells = ((name, *(f"{rate:.4f}" for rate in (r.precision, r.recall, r.f1)), f"{r.mentions:,}") for name, r in rows)
    print_table(("type", "precision", "recall", "F1", "mentions"), cells)


def _evaluate_senses(predictions: Path, gold: Path, as_json: bool) -> None:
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
