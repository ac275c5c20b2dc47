"""brat's standoff files: NAME.txt has the text, and NAME.ann the spans."""

import ntpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats.ids import DistinctIds
from genel.formats.plain import find_texts, read_text
from genel.formats.text import read_lines
from genel.storage.files import claim_output_folder, replacing

_SPAN = re.compile(r"T\S*\s+(\S+) (\d+)(?: \d+;\d+)* (\d+)(?:\s(.*))?")
_OTHER_ROWS = tuple("REAMN#*")  # relations, events, attributes, normalisations, notes and equivalences
_ILLEGAL = re.compile(r'^\.|[\x00-\x1f<>:"/\\|?*%]')
_NAME_BYTES = 200  # of 255, which leaves room for a draft's name


def read(path: Path) -> Iterator[Document]:
    """A span in pieces is read as the whole that they lie in. A text with no .ann is raw."""
    for id, file in find_texts(path if path.is_dir() else path.with_suffix(".txt")):
        text, annotations = read_text(file), file.with_suffix(".ann") if path.is_dir() else path.with_suffix(".ann")
        if path.is_dir() and not annotations.exists():
            yield Document(id, text, raw=True)
        else:
            yield Document(id, text, tuple(_mentions(annotations, text)))


def write(documents: Iterable[Document], out: Path) -> None:
    """One document to a .ann file and its .txt, or any number to a folder."""
    if out.suffix.lower() == ".ann":
        first = next(documents := iter(documents), None)
        if first is None or next(documents, None):
            raise GenelError(f"{out}: a .ann file holds exactly one document; give a folder as --out")
        text = out.with_suffix(".txt")
        if text.exists() and read_text(text) != first.text:
            raise GenelError(f"{text}: holds another text; choose another --out")
        _write_pair(first, text, out, keep_text=text.exists())
        return
    claim_output_folder(out)
    distinct = DistinctIds(lambda name: normalize("NFD", name).casefold())  # as macOS tells names apart
    for document in documents:
        name = distinct(_file_name(str(document.id)))
        _write_pair(document, out / f"{name}.txt", out / f"{name}.ann")


def _file_name(id: str) -> str:
    """One that every system takes, and that is not hidden."""
    name = _ILLEGAL.sub(lambda found: f"%{ord(found[0]):02X}", id).encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"_{name}" if not name or ntpath.isreserved(f"{name}.txt") else name


def _write_pair(document: Document, text: Path, annotations: Path, keep_text: bool = False) -> None:
    if not keep_text:
        with replacing(text) as file:
            file.write(document.text)
    with replacing(annotations) as file:
        for number, mention in enumerate(document.mentions, 1):
            # brat wants a span that crosses lines in pieces.
            lines = list(re.compile(r"[^\r\n]+").finditer(document.text, mention.start, mention.end))
            ends = ";".join(f"{line.start()} {line.end()}" for line in lines)
            file.write(f"T{number}\t{mention.type} {ends}\t{' '.join(line[0] for line in lines)}\n")


def _mentions(path: Path, text: str) -> Iterator[Mention]:
    # If the text gained its carriage returns after it was annotated, this is where each character went.
    moved = [place for place in range(len(text) + 1) if text[place - 1 : place + 1] != "\r\n"] if "\r" in text else []
    for row, line in enumerate(read_lines(path), 1):
        if not (line := line.strip()) or line.startswith(_OTHER_ROWS):
            continue
        if not (found := _SPAN.fullmatch(line)):
            raise GenelError.at(path, row, "expected an id, a tab, a type with two offsets, a tab and the text")
        mention, quoted = Mention(int(found[2]), int(found[3]), type=found[1]), (found[4] or "").split()
        options = [mention]
        if mention.start < mention.end < len(moved):
            options.append(replace(mention, start=moved[mention.start], end=moved[mention.end]))
        fitting = (option for option in options if _fits(text[option.start : option.end], quoted, ";" in line))
        if (chosen := next(fitting, None)) is None or chosen.end > len(text):
            cause = f"the text has {text[mention.start : mention.end][:40]!r} at these offsets; was it edited?"
            raise GenelError.at(path, row, cause)
        yield chosen


def _fits(covered: str, quoted: list[str], in_pieces: bool) -> bool:
    if not covered.strip() or not quoted:
        return bool(covered.strip())
    if in_pieces and covered.strip().startswith(quoted[0]) and covered.strip().endswith(quoted[-1]):
        return True
    return "".join(covered.split()) == "".join(quoted)
