"""Where genel keeps what it can make again."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(*names: str) -> Path:
    return user_cache_path("genel", appauthor=False).joinpath(*names)
