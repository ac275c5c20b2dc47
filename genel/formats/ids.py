"""Ids for the formats in which no two documents can share one."""

from collections.abc import Callable


class DistinctIds:
    """Gives an id back as it is the first time, and then as `ID-2`, `ID-3` and so on."""

    def __init__(self, key: Callable[[str], str] = str) -> None:
        self._key = key
        self._uses: dict[str, int] = {}

    def __call__[T: str | int](self, id: T) -> T | str:
        own = self._key(str(id))
        free: T | str = id
        while self._key(str(free)) in self._uses:
            self._uses[own] += 1
            free = f"{id}-{self._uses[own]}"
        self._uses[self._key(str(free))] = 1
        return free
