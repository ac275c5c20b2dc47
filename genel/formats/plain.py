"""A text file, or a folder of them. Each is one document, whose mentions are yet to be found."""

from collections.abc import Iterator
from pathlib import Path

from genel.documents import MAX_CHARACTERS, Document
from genel.errors import GenelError
from genel.formats.text import extension, read_lines, stem


def read(path: Path) -> Iterator[Document]:
    for id, file in find_texts(path):
        text = read_text(file)
        if file == path and not text.strip():
            raise GenelError(f"{path}: is empty")
        yield Document(id, text, raw=True)


def find_texts(path: Path) -> list[tuple[str, Path]]:
    """Each file, with its id: its path within the folder, less the extension."""
    if not path.is_dir():
        return [(stem(path), path)]
    files = (file.relative_to(path) for file in sorted(path.rglob("*")) if extension(file) == ".txt" and file.is_file())
    shown = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    if not shown:
        raise GenelError(f"{path}: holds no .txt files")
    return [((file.parent / stem(file)).as_posix(), path / file) for file in shown]


def read_text(path: Path) -> str:
    """With its line ends as they are, so that offsets hold for the file."""
    lines, length = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (length := length + len(line)) > MAX_CHARACTERS:
            raise GenelError(f"{path}: has over {MAX_CHARACTERS:,} characters; split it into several files")
    return "".join(lines)
