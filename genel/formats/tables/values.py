"""A cell's value, for a format that has no type for it."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any


@dataclass(frozen=True, slots=True)
class Formatted:
    """A number or a date of Excel's, with the format that shows it."""

    value: Any
    format: str


def plain(cell: Any) -> Any:
    """What a formatted cell stands for: Excel keeps `00042` as 42, and a day as its midnight."""
    match cell:
        case Formatted(int(number), format) if re.fullmatch("00+", format):
            return str(number).zfill(len(format))
        case Formatted(datetime() as moment, format) if moment.time() == time() and "h" not in format.lower():
            return moment.date()
        case Formatted(value):
            return value
    return cell


def spelled(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    match value := plain(cell):
        case None:
            return ""
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=spelled)
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)
