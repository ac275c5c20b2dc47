"""One module for each file format. A file's extension gives its format, unless one is named."""

import re
from collections.abc import Collection, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from genel.documents import Document, LinkedDocument
from genel.errors import GenelError
from genel.formats import brat, conll, jsonl
from genel.formats.text import extension, read_lines
from genel.formats.tokens import DOCUMENT_START
from genel.storage.files import STANDARD, check_output_folder, replacing, sweep_drafts

_EXTENSIONS = {
    "jsonl": (".jsonl", ".ndjson"),
    "csv": (".csv",),
    "aida": (".tsv",),
    "nif": (".ttl", ".nif"),
    "text": (".txt", ".md"),
    "conll": (".conll", ".iob", ".bio", ".train", ".dev", ".test", ".testa", ".testb"),
    "brat": (".ann",),
    "kilt": (".kilt.jsonl",),
    "elevant": (".elevant.jsonl",),
}
_MODULES = {"csv": "competition", "text": "plain"}
READABLE = ("jsonl", "csv", "aida", "nif", "text", "conll", "brat")
FOR_LINKS = ("jsonl", "csv", "kilt", "nif", "elevant")
FOR_TAGS = ("jsonl", "conll", "brat")
_KINDS_OF_JSONL = ("jsonl", "kilt", "elevant", "zelda")  # each line says which it is
_SPLITS = ("train", "testa", "testb")


def read_documents(path: str | Path, *, format: str | None = None, split: str | None = None) -> Iterator[Document]:
    """The file's documents, lazily. `split` keeps one part of AIDA, by the documents' ids."""
    path = Path(path)
    format = input_format(path, format)
    documents = _module(format).read(path)
    return documents if split is None else _of_split(path, documents, split.lower())


def write_links(results: Iterable[LinkedDocument], path: str | Path, *, format: str | None = None) -> None:
    """Write the file whole, or leave it as it was."""
    format = output_format(Path(path), format, FOR_LINKS)
    sweep_drafts(Path(path))
    with replacing(Path(path)) as file:
        _module(format).write(results, file)


def write_tags(documents: Iterable[Document], path: str | Path, *, format: str | None = None) -> None:
    format = output_format(Path(path), format, FOR_TAGS)
    if format == "brat":
        return brat.write(documents, Path(path))
    sweep_drafts(Path(path))
    with replacing(Path(path)) as file:
        (conll.write if format == "conll" else jsonl.write_tagged)(documents, file)


def input_format(path: Path, format: str | None = None) -> str:
    format = "jsonl" if format and format.lower() in _KINDS_OF_JSONL else format
    if path == STANDARD and format not in (None, "jsonl", "text", "nif", "aida"):
        raise GenelError(f"standard input cannot be read as {format}; name a file")
    if format is None and path.is_dir():
        return "brat" if next(path.rglob("*.ann"), None) else "text"
    named = _choose(path, format, extension(path), READABLE, "read")
    if format is None and named == "text" and next(read_lines(path), "").startswith(DOCUMENT_START):
        return "conll"
    return named


def check_apart(path: Path, *sources: Path | None) -> None:
    """Refuses an output that would harm an input."""
    for source in sources:
        if source is None or STANDARD in (path, source) or not source.exists():
            continue
        parts = [source, *([source.with_suffix(".txt")] if source.suffix == ".ann" else [])]
        if path.exists() and any(part.exists() and path.samefile(part) for part in parts):
            raise GenelError(f"{path}: is the input; choose another name")
        if source.is_dir() and source.resolve() in path.resolve().parents and extension(path) in ("", ".ann", ".txt"):
            raise GenelError(f"{path}: lies among the input's files; choose another --out")


def output_format(path: Path, format: str | None, formats: Collection[str], *sources: Path | None) -> str:
    """Refuses an output that would harm an input or someone's folder, or that needs a missing package."""
    check_apart(path, *sources)
    if "brat" in formats and format in (None, "brat") and not path.suffix and path != STANDARD:
        check_output_folder(path)
        return "brat"
    if path.is_dir():
        raise GenelError(f"{path}: is a folder; give the name of a file")
    format = _choose(path, format, "".join(path.suffixes).lower(), formats, "write")
    _module(format)
    return format


def _module(format: str) -> ModuleType:
    """Imported on demand, since a format may need an extra."""
    return import_module(f"{__name__}.{_MODULES.get(format, format)}")


def _choose(path: Path, format: str | None, ending: str, formats: Collection[str], verb: str) -> str:
    if format is not None:
        if format.lower() not in formats:
            raise GenelError(f"cannot {verb} the format {format!r} here; use {', '.join(formats)}")
        return format.lower()
    if path == STANDARD:
        return "jsonl"
    fitting = [(len(end), name) for name in formats for end in _EXTENSIONS[name] if ending.endswith(end)]
    if not fitting:
        ends = ", ".join(_EXTENSIONS[name][0] for name in formats)
        raise GenelError(f"{path}: cannot {verb} this kind of file; the name must end in {ends}")
    return max(fitting)[1]


def _of_split(path: Path, documents: Iterable[Document], split: str) -> Iterator[Document]:
    if split not in _SPLITS:
        raise GenelError(f"no split {split!r}; use {', '.join(_SPLITS)}")
    found = False
    for document in documents:
        if (mark[1] if (mark := re.match(r"\d+(test[ab])\b", str(document.id))) else "train") == split:
            found = True
            yield document
    if not found:
        raise GenelError(f"{path}: has no documents of AIDA's {split}, whose ids start as in 947testa or 1163testb")
