"""The report's plots, as SVG."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from genel.comparison.systems import NO_RANKER

System = Mapping[str, Any]
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "genel", "text.parse_math": False, "font.size": 10}


def draw(systems: Sequence[System]) -> dict[str, str]:
    plots = {}
    with rc_context(_STYLE):  # type: ignore[arg-type]
        for name, plot in (("speed", _speed), ("precision_recall", _precision_recall), ("reliability", _reliability)):
            figure = Figure((7.2, 4) if name == "speed" else (5.2, 4), layout="constrained")
            axes = figure.subplots()
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            plot(axes, systems)
            figure.savefig(
                text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
            plots[name] = text.getvalue()[text.getvalue().index("<svg") :]
    return plots


def _coloured(systems: Sequence[System]) -> Iterator[tuple[System, str, bool]]:
    """Each system, its colour, and whether it is the one of its pair that has the ranker."""
    families = list(dict.fromkeys(system["name"].removesuffix(NO_RANKER) for system in systems))
    for system in systems:
        yield (
            system,
            f"C{families.index(system['name'].removesuffix(NO_RANKER))}",
            not system["name"].endswith(NO_RANKER),
        )


def _speed(axes: Axes, systems: Sequence[System]) -> None:
    for system, colour, ranked in _coloured(systems):
        if system["cost"]:
            speed, accuracy = system["cost"]["mentions_per_second"], system["accuracy"]
            axes.plot([speed] * 2, accuracy["interval"], color=colour, alpha=0.4)
            label = system["name"] if ranked else None
            axes.plot(speed, accuracy["value"], "o", color=colour, mfc=colour if ranked else "white", ms=8, label=label)
    axes.plot([], [], "o", color="grey", mfc="white", ms=8, label="without the ranker")
    axes.set(xscale="log", xlabel="Mentions a second", ylabel="Accuracy")
    slowest, fastest = axes.dataLim.intervalx
    axes.set_xlim(slowest / 2.5, fastest * 2.5)  # which takes in some ticks, however close the speeds are
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if fastest < 20 * slowest else (1,)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _precision_recall(axes: Axes, systems: Sequence[System]) -> None:
    _curves(axes, systems, "precision_recall", "recall", "precision")
    axes.set(xlabel="Recall", ylabel="Precision")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _reliability(axes: Axes, systems: Sequence[System]) -> None:
    axes.plot([0, 1], [0, 1], color="grey", lw=0.8)
    _curves(axes, systems, "reliability", "score", "accuracy")
    axes.set(xlabel="Score", ylabel="Accuracy")


def _curves(axes: Axes, systems: Sequence[System], curve: str, x: str, y: str) -> None:
    for system, colour, ranked in _coloured(systems):
        if points := system[curve]:
            style = {"label": system["name"]} if ranked else {"linestyle": ":", "alpha": 0.6}
            axes.plot([point[x] for point in points], [point[y] for point in points], color=colour, **style)
    if any(axes.get_legend_handles_labels()):
        axes.legend(frameon=False)
