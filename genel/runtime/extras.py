"""Dependencies that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager

from genel.errors import GenelError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an extra's packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        cure = f'`pip install "genel[{extra}]"`, or in a clone `pip install ".[{extra}]"`'
        raise GenelError(f"this needs the package {error.name}; install it with {cure}") from None
