"""The results as a table, as JSON and as a page."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from genel.comparison.plots import draw
from genel.comparison.systems import DEPTH
from genel.storage.files import replacing

COLUMNS = ("System", "Accuracy", "95%", "p", "Micro F1", "Macro F1", f"Recall@{DEPTH}", "Mentions/s", "Memory", "Index")


def rows(results: Mapping[str, Any]) -> list[list[str]]:
    table = []
    for system in results["systems"]:
        paired, cost = system["against_generator"], system["cost"]
        rates = (system["micro_f1"], system["macro_f1"], system["recall_at"][str(DEPTH)])
        table.append(
            [
                system["name"],
                _percent(system["accuracy"]["value"]),
                _interval(system["accuracy"]),
                _p(paired["p"]) if paired else "",
                *(_percent(rate["value"]) for rate in rates),
                f"{cost['mentions_per_second']:,.0f}" if cost else "",
                *(_size(cost.get(key)) for key in ("memory_bytes", "index_bytes")),
            ]
        )
    return table


def write_report(results: Mapping[str, Any], out: Path) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    templates.filters.update(percent=_percent, interval=_interval, size=_size, p=_p)
    plots = draw(results["systems"])
    files = {
        "results.json": json.dumps(results, indent=1, ensure_ascii=False, allow_nan=False) + "\n",
        "report.html": templates.get_template("report.html").render(plots=plots, **results),
        "speed.svg": plots["speed"],
    }
    for name, text in files.items():
        with replacing(out / name) as file:
            file.write(text)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def _interval(figure: Mapping[str, Any]) -> str:
    return " to ".join(map(_percent, figure["interval"]))


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _size(count: float | None) -> str:
    return "" if count is None else f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
