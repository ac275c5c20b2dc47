"""The fields of a JSON object, checked."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from genel.errors import GenelError

_PLURALS = {str: "titles", int: "whole numbers", Mapping: "objects"}


def field(record: object, key: str, kind: Any, expected: str) -> Any:
    if not isinstance(record, Mapping):
        raise GenelError(f'expected an object with "{key}", not {record!r:.40}')
    value = record.get(key)
    if not isinstance(value, kind) or isinstance(value, bool):
        raise GenelError(f'"{key}" must be {expected}, not {value!r:.40}' if key in record else f'"{key}" is missing')
    return value


def id_of(record: object, number: int) -> str | int:
    """A record with no id takes its number."""
    id = field(record, "id", str | int | None, "a string or a whole number")
    return str(number) if id is None else id


def offset(record: object, key: str) -> int:
    """Data frames write whole numbers as `6.0`, and spreadsheets as `"6"`."""
    value = field(record, key, Real | str, "a whole number")
    try:
        return int(str(value).removesuffix(".0"))
    except ValueError:
        raise GenelError(f'"{key}" must be a whole number, not {value!r:.40}') from None


def span(pair: object, key: str) -> tuple[int, int]:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise GenelError(f'"{key}" must give a start and an end, not {pair!r:.40}')
    return offset({key: pair[0]}, key), offset({key: pair[1]}, key)


def others(record: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in known}


def items(record: object, key: str, kind: type) -> tuple[Any, ...] | None:
    expected = f"a list of {_PLURALS[kind]}"
    values = field(record, key, list | tuple | None, expected)
    if values is not None and not all(isinstance(value, kind) for value in values):
        raise GenelError(f'"{key}" must be {expected}')
    return None if values is None else tuple(values)
