"""The taggers, the judge of senses, and linking from raw text: how right, and how fast."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.interfaces import SENTENCES, write_documents
from benchmarks.processes import run_genel
from benchmarks.sets import load_sets
from genel import Document, Link, Linker, Mention, SenseJudge, Tagger
from genel.cli.evaluate import evaluate
from genel.evaluation.rates import Rates
from genel.evaluation.spans import score_spans
from genel.formats import brackets, read_documents, wic
from genel.training.tagger.articles import read_articles

_ARTICLES = 15  # of each file
app = typer.Typer(add_completion=False)
HeldBack = Annotated[bool, typer.Option(help="Score the test split, not the development one.")]


@app.command()
def entities(data: Path, model: str = "entities", held_back: HeldBack = False) -> None:
    documents = list(read_documents(data / "conll2003" / ("eng.testb" if held_back else "eng.testa")))
    _score_tags(Tagger.load(model), documents)
    _score_tags(Tagger.load(model), [replace(d, text=d.text.lower()) for d in documents], "in lower case: ")


@app.command()
def keyphrases(data: Path, model: str = "keyphrases", held_back: HeldBack = False) -> None:
    _score_tags(Tagger.load(model), list(read_documents(data / "scienceie" / ("test" if held_back else "dev"))))


@app.command()
def senses(data: Path, model: Path | None = None, held_back: HeldBack = False) -> None:
    pairs = data / "wic" / ("test.data.txt" if held_back else "dev.data.txt")
    with TemporaryDirectory() as scratch:
        out = Path(scratch) / "answers.txt"
        print(run_genel("same-sense", "--file", pairs, "--out", out, *(("--model", model) if model else ())))
        evaluate(out, wic.gold_path(pairs))


@app.command()
def end_to_end(data: Path, kb: Path = Path("kb"), held_back: HeldBack = False) -> None:
    """The whole `predict` process on AIDA, with its mentions and without."""
    split = "testb" if held_back else "testa"
    documents, costs = load_sets(data, held_back)[split], []
    with TemporaryDirectory() as scratch:
        source, out = Path(scratch) / "in.jsonl", Path(scratch) / "out.jsonl"
        for own in (documents, [replace(document, mentions=(), raw=True) for document in documents]):
            costs.append(run_genel("predict", write_documents(source, own), "--kb", kb, "--out", out))
        print(f"linking alone {costs[0]}; end to end {costs[1]}; {costs[1].seconds / costs[0].seconds:.2f} times")
        evaluate(out, data / "aida" / f"{split}-candidates.jsonl", kb)


@app.command()
def exact(gold: Path, kb: Path | None = None, tagger: str = "entities", find: str = "names") -> None:
    """Any labelled file, linked from its raw text. A link is right if it has a gold mention's span and entity."""
    linker = Linker.load(kb=kb, tagger=tagger, find=find)
    _print(gold.name, *score_links(linker, list(read_documents(gold)), overlap=False))


@app.command()
def concepts(data: Path, kb: Path = Path("kb"), tagger: str = "entities", held_back: HeldBack = False) -> None:
    """With `--find all`, where a link is right if it overlaps a gold mention of its entity."""
    linker = Linker.load(kb=kb, tagger=tagger, find="all")
    queries = load_sets(data, False)["queries"]
    for name, part in [("all queries", queries)] * held_back + [("every other query", queries[held_back::2])]:
        _print(name, *score_links(linker, part, overlap=True))
    articles = held_out_articles(data, held_back)
    lower = [replace(d, mentions=tuple(m for m in d.mentions if d.surface(m).islower())) for d in articles]
    gold, answered, right = score_links(linker, lower, overlap=True, known=True)
    made = sum(len(article.mentions) for article in articles)
    print(f"articles: recall {right / gold:.1%} of {gold:,} concepts, at {answered / made:.2f} links for each made")


def held_out_articles(data: Path, held_back: bool) -> list[Document]:
    """From the end of each file of Wikipedia, which neither the tagger nor the linker is trained on."""
    files = [file for file in read_articles(data / "links") if file.path.name.startswith("wikipedia")]
    return [file[len(file) - 1 - number] for file in files for number in range(held_back, 2 * _ARTICLES, 2)]


def score_links(linker: Linker, documents: list[Document], overlap: bool, known: bool = False) -> tuple[int, int, int]:
    """Counts the gold mentions, the links and the right links. With `known`, only labels that the KB has count."""
    kb, gold, answered, right = linker.kb, 0, 0, 0

    def agree(link: Link, mention: Mention) -> bool:
        meet = link.start < mention.end and mention.start < link.end
        placed = meet if overlap else (link.start, link.end) == (mention.start, mention.end)
        return placed and kb.entity(link.entity_id or str(link.title)) == kb.entity(
            mention.entity_id or str(mention.title)
        )

    for document, links in zip(documents, linker.link_documents(document.text for document in documents)):
        wanted = [m for m in document.mentions if m.title and not (known and kb.entity(m.title) is None)]
        links = [link for link in links if link.title]
        gold, answered = gold + len(wanted), answered + len(links)
        for link in links:
            if found := next((mention for mention in wanted if agree(link, mention)), None):
                wanted.remove(found)
                right += 1
    return gold, answered, right


@app.command()
def speed(data: Path, kb: Path = Path("kb"), words: int = 80_000) -> None:
    """One sentence, and a book's worth of WNED-WIKI's text, through Python and the command."""
    texts = [brackets.parse(sentence).text for sentence in SENTENCES]
    book = " ".join("\n".join(d.text for d in load_sets(data, False)["wned-wiki"]).split(" ")[:words])
    with TemporaryDirectory() as scratch:
        short, long, out = (Path(scratch) / name for name in ("sentence.txt", "book.txt", "out.jsonl"))
        short.write_text(texts[0])
        long.write_text(book)
        for model in ("entities", "keyphrases"):
            print(f"Tagger.tag, {model}:", _median(Tagger.load(model).tag, texts))
            for path in (short, long):
                print(f"genel tag {path.name}:", run_genel("tag", path, "--model", model, "--out", out), flush=True)
        print("Linker.link:", _median(Linker.load(kb=kb).link, texts))
        print("genel link:", run_genel("link", texts[0], "--kb", kb))
        print("genel predict book.txt:", run_genel("predict", long, "--kb", kb, "--out", out), flush=True)
    judge = SenseJudge.load()
    print("SenseJudge.judge:", _median(lambda text: judge.judge("bank", text + " The bank.", "Banks lend."), texts))
    print("genel same-sense:", run_genel("same-sense", "bank", "She sat on the bank.", "The bank raised its rates."))


def _score_tags(tagger: Tagger, documents: Sequence[Document], heading: str = "") -> None:
    scores = score_spans((d.mentions, found.mentions) for d, found in zip(documents, tagger.tag_documents(documents)))
    rates = {"with types": scores.typed, "without": scores.untyped}
    print(heading + "; ".join(f"{n} P {r.precision:.1%} R {r.recall:.1%} F1 {r.f1:.1%}" for n, r in rates.items()))


def _print(name: str, gold: int, answered: int, right: int) -> None:
    rates = Rates.of(gold, answered, right)
    print(f"{name}: P {rates.precision:.1%} R {rates.recall:.1%} F1 {rates.f1:.1%}; {right:,} right of {gold:,}")


def _median(function: Callable[[str], object], texts: Sequence[str]) -> str:
    times = []
    for text in texts:
        start = time.perf_counter()
        function(text)
        times.append(time.perf_counter() - start)
    return f"median {median(times) * 1e3:.0f} ms"


if __name__ == "__main__":
    app()
