"""What `genel train finetune` gains on the other half of a set, what it loses on msnbc, and how long it takes."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.processes import run_genel
from benchmarks.sets import load_sets
from genel import Document, Linker
from genel.evaluation.answers import Pair
from genel.evaluation.scores import meanings, ranked_meanings, score
from genel.formats.predictions import Answer
from genel.formats.text import write_record
from genel.runtime.batches import batched


def main(
    data: Path,
    kb: Path = Path("kb"),
    model: Annotated[str | None, typer.Option(help="The model to start from.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="The name of a set.", show_default="queries, cweb")] = None,
    mentions: Annotated[int, typer.Option(help="Tune on about so many.", show_default="all of the half")] = 10**9,
) -> None:
    """Tune on every second document of a set in the folder DATA, and score the others."""
    sets = load_sets(data, held_back=False)
    for name in only or ("queries", "cweb"):
        (labelled,) = islice(batched(sets[name][::2], lambda document: len(document.mentions), mentions), 1)
        with TemporaryDirectory() as folder:
            labels, tuned = _write(labelled, Path(folder, "labels.jsonl")), Path(folder, "tuned")
            start = ("--from", model) if model else ()
            cost = run_genel("train", "finetune", "--data", labels, "--kb", kb, "--out", tuned, *start)
            print(f"Tuned on {sum(len(each.mentions) for each in labelled):,} mentions of {name}: {cost}")
            for when, source in (("before", model), ("after", tuned)):
                linker = Linker.load(source, kb)
                other, msnbc = (_figures(linker, documents) for documents in (sets[name][1::2], sets["msnbc"]))
                print(f"  {when:<6}  the other half: {other}; msnbc: {msnbc}", flush=True)


def _write(documents: list[Document], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for each in documents:
            labels = [{"start": m.start, "end": m.end, "title": m.title} for m in each.mentions if m.title or m.nil]
            write_record({"text": each.text, "mentions": labels}, file)
    return path


def _figures(linker: Linker, documents: list[Document]) -> str:
    """Accuracy with the threshold off, and F1 at the default one."""
    linked = (zip(each.mentions, links) for each, links in zip(documents, linker.link_documents(documents)))
    pairs = [Pair(mention, Answer.of(link)) for own in linked for mention, link in own if mention.title]
    right = sum(ranked_meanings(pair.answer, linker.kb)[:1] == [meanings(pair, linker.kb)[0]] for pair in pairs)
    return f"accuracy {right / len(pairs):.1%}, F1 {score(pairs, linker.kb).f1:.1%}"


if __name__ == "__main__":
    typer.run(main)
