"""Word-in-Context: NAME.data.txt has a word and two sentences in each line, and NAME.gold.txt a T or an F."""

import re
from collections.abc import Iterable
from pathlib import Path

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats.text import read_lines
from genel.storage.files import replacing

Uses = tuple[Document, Document]  # of one word; each has it as its id, and as its one mention
_ANSWERS = {"T": True, "TRUE": True, "F": False, "FALSE": False}


def read_pairs(path: Path) -> list[Uses]:
    pairs = []
    for row, line in enumerate(read_lines(path), 1):
        if cells := line.strip().split("\t") if line.strip() else None:
            if len(cells) != 5 or not (places := re.fullmatch(r"(\d+)-(\d+)", cells[2].strip())):
                cause = "expected five cells between tabs: a word, its part of speech, places as 2-1, two sentences"
                raise GenelError.at(path, row, cause)
            first, second = (
                _use(path, row, cells[0], text, int(place)) for text, place in zip(cells[3:], places.groups())
            )
            pairs.append((first, second))
    if not pairs:
        raise GenelError(f"{path}: is empty")
    return pairs


def gold_path(data: Path) -> Path:
    if ".data." not in data.name:
        raise GenelError(f"{data}: the pairs must be in NAME.data.txt, with their answers in NAME.gold.txt")
    return data.with_name(data.name.replace(".data.", ".gold."))


def holds_answers(path: Path) -> bool:
    return path.is_file() and next((line.strip() for line in read_lines(path) if line.strip()), "").upper() in _ANSWERS


def read_answers(path: Path) -> list[bool]:
    answers = []
    for row, line in enumerate(read_lines(path), 1):
        if answer := line.strip().upper():
            if answer not in _ANSWERS:
                raise GenelError.at(path, row, f"expected T or F, not {line.strip()[:40]!r}")
            answers.append(_ANSWERS[answer])
    if not answers:
        raise GenelError(f"{path}: is empty")
    return answers


def write_answers(answers: Iterable[bool], path: Path) -> None:
    with replacing(path) as file:
        file.writelines("T\n" if answer else "F\n" for answer in answers)


def _use(path: Path, row: int, word: str, text: str, place: int) -> Document:
    tokens = list(re.finditer(r"\S+", text))
    if place >= len(tokens):
        raise GenelError.at(path, row, f"there is no token {place}, counting from 0, in {text[:40]!r}")
    return Document(word, text, (Mention(*tokens[place].span()),))
