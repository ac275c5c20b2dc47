"""How a user names one KB or several, and what each is then called."""

from collections.abc import Sequence
from pathlib import Path

from genel.errors import GenelError

type KbSource = str | Path | None

_BUILT_IN = "wikipedia"


def list_sources(kb: KbSource | Sequence[KbSource]) -> list[KbSource]:
    """None stands for the built-in KB, as `wikipedia` does unless a folder has that name."""
    given = [kb] if isinstance(kb, str | Path | None) else list(kb) or [None]
    return [None if not each or (str(each) == _BUILT_IN and not Path(each).exists()) else each for each in given]


def name_sources(sources: Sequence[KbSource]) -> list[str]:
    """The shortest ends of their paths that tell them apart."""
    paths = [Path(source or _BUILT_IN).parts for source in sources]
    for length in range(1, max(map(len, paths)) + 1):
        if len(set(names := [Path(*parts[-length:]).as_posix() for parts in paths])) == len(names):
            return names
    raise GenelError(f"the KB {max(names, key=names.count)} is named twice")
