"""Cells of CSV files, which people open in spreadsheets."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"\s*[+-]+[$€£]?(\.?\d[\d\s.,'()]*([eE][+-]?\d+)?[%$€£]?)?")  # or a dash alone


def as_text(cell: str) -> str:
    """The cell, after an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell
