import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, prompt

from genel.cli import options
from genel.errors import GenelError
from genel.runtime.memory import reuse_memory
from genel.storage.files import STANDARD
lazy from genel.formats import check_apart, wic
lazy from genel.senses.judge import SenseJudge


def same_sense(
    texts: Annotated[list[str] | None, Argument(metavar="[WORD] SENTENCE SENTENCE", show_default=False)] = None,
    file: Annotated[Path | None, Option(help="A Word-in-Context .data.txt, in place of the sentences.")] = None,
    out: Annotated[Path, Option(help="For --file: where its answers go, a T or an F in each line.")] = STANDARD,
    model: options.Model = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Say whether a word has the same sense in two sentences: T or F, and the probability that it has."""
    if file and not texts:
        check_apart(out, file, wic.gold_path(file) if ".data." in file.name else None)
        pairs = wic.read_pairs(file)
    else:
        texts = texts or [prompt(f"{place} sentence", err=True) for place in ("First", "Second")]
        if file or out != STANDARD or len(texts) not in (2, 3):
            raise GenelError("give a word and two sentences, each in quotes; two sentences alone; or --file and --out")
    reuse_memory()
    judge = SenseJudge.load(model, device=device, precision=precision)
    if not texts:
        wic.write_answers((chance > 0.5 for chance in judge.probabilities(pairs)), out)
        return
    judgements = [judge.judge(*texts)] if len(texts) == 3 else judge.judge_shared(*texts)
    if as_json:
        print(json.dumps(list(map(asdict, judgements))))
        return
    for each in judgements:
        print(*[each.word] * (len(texts) == 2), "T" if each.same else "F", f"{each.probability:.2f}", sep="\t")
