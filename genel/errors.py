"""The one exception that genel raises on purpose."""

from pathlib import Path


class GenelError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, the cure."""

    @classmethod
    def at(cls, path: Path, row: int, cause: object) -> GenelError:
        return cls(f"{path}, row {row}: {cause}")


def first_line(error: Exception) -> str:
    """Of another library's message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
