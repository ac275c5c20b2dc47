"""How often the right one of two KBs answers, with a made-up KB of a user's own before Wikipedia.

Sentences of the development sets each keep one mention. A third of the names are in the user's KB with their entity's
description, a third with another entity's, and a third are not in it.
"""

import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory

import typer

from benchmarks.sets import load_sets
from genel import Document, Linker
from genel.kb.index import KnowledgeBase
from genel.kb.titles import fold
from genel.kb.vocabulary import DEFAULT_BACKBONE
from genel.training.augment.contexts import sentences_of
from trie_build.build import build_index

CASES = ("the same thing", "a namesake", "no such name")


def make_cases(data: Path, wikipedia: KnowledgeBase, own: Path) -> list[Document]:
    """Builds the index `own`. Each document's id is its case."""
    sets, random, by_name = load_sets(data, held_back=False), Random(0), {}
    documents = [document for name in ("msnbc", "wned-wiki", "queries") for document in sets[name]]
    for sentence in (each for document in documents for each in sentences_of(document)):
        mention = random.choice(sentence.mentions)
        if (entity := wikipedia.entity(str(mention.title))) is not None and (about := wikipedia.description(entity)):
            by_name[fold(sentence.surface(mention))] = replace(sentence, mentions=(mention,)), about
    drawn = random.sample(list(by_name.values()), min(len(by_name), 900))
    cases = [replace(sentence, id=CASES[number % 3]) for number, (sentence, _) in enumerate(drawn)]
    with own.with_suffix(".csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("id", "title", "description"))
        for number, case in enumerate(cases):
            if case.id != "no such name":
                _, description = drawn[number if case.id == "the same thing" else number - 2]
                writer.writerow((f"E{number}", case.surface(case.mentions[0]), description))
    build_index(own.with_suffix(".csv"), own, DEFAULT_BACKBONE)
    return cases


def main(data: Path, kb: Path, model: str | None = None) -> None:
    with TemporaryDirectory() as folder:
        cases = make_cases(data, KnowledgeBase(kb), own := Path(folder, "own"))
        went_to_own = defaultdict(list)
        for case, (link,) in zip(cases, Linker.load(model, [own, kb]).link_documents(cases)):
            went_to_own[case.id].append(link.kb == own.name)
    for name, outcomes in went_to_own.items():
        print(f"The user's KB has {name}: it gets {mean(outcomes):.1%} of {len(outcomes)} mentions")


if __name__ == "__main__":
    typer.run(main)
