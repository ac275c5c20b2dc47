"""The results as a table, as JSON and as a page."""

import json
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from genel.comparison.disagreements import Disagreements
from genel.comparison.plots import draw
from genel.comparison.systems import DEPTH
from genel.evaluation.statistics import LEVEL
from genel.storage.files import replacing

COLUMNS = (
    *("System", "Accuracy", "95%", "Beside the generator", "p", "Micro F1", "Macro F1", f"Recall@{DEPTH}"),
    *("Mentions/s", "Memory", "Index"),
)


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
                *((_standing(paired), _p(paired["p"])) if paired else ("", "")),
                *(_percent(rate["value"]) for rate in rates),
                f"{cost['mentions_per_second']:,.0f}" if cost else "",
                *(_size(cost.get(key)) for key in ("memory_bytes", "index_bytes")),
            ]
        )
    return table


def headline(results: Mapping[str, Any]) -> str:
    """The verdict on the two most accurate systems, each with its ranker; nothing if there is only one."""
    accuracy = {system["name"]: system["accuracy"]["value"] for system in results["systems"]}
    leaders = max(results["pairs"], key=lambda pair: sorted(accuracy[name] for name in pair["systems"]), default=None)
    return f"The two most accurate: {_verdict(leaders)}" if leaders else ""


def write_report(results: Mapping[str, Any], disagreements: Disagreements, out: Path) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    templates.filters.update(
        percent=_percent, interval=_interval, size=_size, p=_p, standing=_standing, verdict=_verdict
    )
    templates.tests["best"] = _is_best
    plots = draw(results["systems"])
    files = {
        "results.json": json.dumps(results, indent=1, ensure_ascii=False, allow_nan=False) + "\n",
        "report.html": templates.get_template("report.html").render(plots=plots, headline=headline(results), **results),
        "speed.svg": plots["speed"],
    }
    for name, text in files.items():
        with replacing(out / name) as file:
            file.write(text)
    disagreements.write(out / "disagreements.csv")


def _is_best(system: Mapping[str, Any], systems: Sequence[Mapping[str, Any]], *keys: str) -> bool:
    """In the column that the keys lead to, unless all are level."""

    def value(table: Any) -> Any:
        return reduce(dict.get, keys, table)

    column = set(map(value, systems)) - {None}
    return len(column) > 1 and value(system) == (min if keys[-1].endswith("_bytes") else max)(column)


def _standing(paired: Mapping[str, Any]) -> str:
    if paired["p"] >= LEVEL:
        return "not significant"
    return "significantly better" if paired["difference"]["value"] > 0 else "significantly worse"


def _verdict(pair: Mapping[str, Any]) -> str:
    lead = pair["difference"]["value"]
    ahead, behind = pair["systems"] if lead >= 0 else reversed(pair["systems"])
    if not lead:
        return f"{ahead} and {behind} are level."
    judgement = "is significant" if pair["p"] < LEVEL else "is not significant, and may be chance"
    return f"{ahead} leads {behind} by {_percent(abs(lead))} points, which {judgement} (p {_p(pair['p'], '= ')})."


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def _interval(figure: Mapping[str, Any]) -> str:
    return " to ".join(map(_percent, figure["interval"]))


def _p(value: float, equals: str = "") -> str:
    return "< 0.001" if value < 0.001 else f"{equals}{value:.3f}"


def _size(count: float | None) -> str:
    return "" if count is None else f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
