"""The time and memory of whole commands on a small table and on a large one, and of listing errors."""

import json
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import typer

from benchmarks.processes import run_genel

_NAMES = ("Paris", "Birmingham", "Sydney", "Cologne", "Santiago", "Perth", "Valencia", "Portland", "Victoria", "York")
_DISTINCT = 200  # rows, as the model reads them


def main(
    rows: Annotated[list[int] | None, typer.Option(show_default="1000, 1000000")] = None,
    only: Annotated[list[str] | None, typer.Option(help="csv, parquet, xlsx or errors.")] = None,
    kb: str = "wikipedia",
) -> None:
    for count in rows or (1000, 1_000_000):
        for kind in only or ("csv", "parquet", "xlsx", "errors"):
            with TemporaryDirectory() as folder:
                command = _list_errors(Path(folder), count) if kind == "errors" else _link(Path(folder), count, kind)
                print(f"{count:,} rows, {kind}: {run_genel(*command, '--kb', kb)}", flush=True)


def _link(folder: Path, count: int, format: str) -> tuple[object, ...]:
    """Every row has its own id and note, and the names and regions repeat."""
    table = pd.DataFrame({"id": [f"{row:08}" for row in range(count)], "city": list(islice(cycle(_NAMES), count))})
    regions = ["region " + chr(ord("A") + row % _DISTINCT // len(_NAMES)) for row in range(count)]
    table = table.assign(region=regions, note="order " + table["id"])
    path = folder / f"in.{format}"
    getattr(table, "to_excel" if format == "xlsx" else f"to_{format}")(path, index=False)
    return "predict", path, "--mention-column", "city", "--context", "cities", "--out", folder / f"out.{format}"


def _list_errors(folder: Path, count: int) -> tuple[object, ...]:
    """Nine in ten of the answers are wrong."""
    for name, titles in (("gold", cycle(_NAMES)), ("links", cycle(_NAMES[:1]))):
        with (folder / f"{name}.jsonl").open("w") as file:
            for row, city, title in zip(range(count), cycle(_NAMES), titles):
                mention = {"start": 0, "end": len(city), "title": title}
                print(json.dumps({"text": f"{city} took order {row}.", "mentions": [mention]}), file=file)
    return "evaluate", folder / "links.jsonl", "--gold", folder / "gold.jsonl", "--errors", folder / "errors.csv"


if __name__ == "__main__":
    typer.run(main)
