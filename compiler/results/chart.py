"""The page as one HTML file, with a chart of throughput against interactivity for each benchmark."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ..files.write.documents import render
from ..model.diagnostics import failure, printable
from ..model.values import grouped
from .comparison import Benchmark, benchmark_of, frontier, position_of
from .failures import short_path
from .jobs import Result
from .page import Page
from .report import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARTS = 40
_MOST_LABELS = 14
_LABEL_WIDTH = 38
_THIS_RUN, _OTHER_RUN = "#0b62c4", "#c2610a"
_STYLE = {
    "svg.fonttype": "none",  # text stays text, in the page's font
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a8f98",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaed",
}


def as_html(report: Results, page: Page) -> str:
    if find_spec("matplotlib") is None:
        fix = "pip install 'infx-recipes[plot]', or choose --format markdown, which has no chart"
        raise failure("output", "the chart of --format html needs matplotlib", fix=fix)
    own = grouped(report.results, benchmark_of)
    theirs = grouped(report.against.results if report.against else (), benchmark_of)
    drawn = [benchmark for benchmark, results in own.items() if any(map(position_of, results))]
    charts = {}
    for number, benchmark in enumerate(drawn[:_MOST_CHARTS]):
        partners = [result.against for result in own[benchmark] if result.against]
        others = list(dict.fromkeys([*theirs.get(benchmark, ()), *partners]))
        charts[benchmark] = _chart(report, benchmark, own[benchmark], others, f"chart{number}")
    return render("results.html.j2", page=page, charts=charts, undrawn=len(drawn) - len(charts))


def _chart(
    report: Results, benchmark: Benchmark, own: Sequence[Result], others: Sequence[Result], name: str
) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure

    with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        figure = Figure(figsize=(9, 4.6), layout="constrained")
        axes = figure.add_subplot()
        if report.against:
            _draw_run(
                axes, others, f"Against: {_end_of(short_path(report.against.path))}", _OTHER_RUN, is_own=False
            )
        _draw_run(axes, own, f"This run: {_end_of(short_path(report.path))}", _THIS_RUN, is_own=True)
        axes.set_xlabel(f"Interactivity, {'p90' if benchmark.is_agentic else 'median'} (tokens/s per user)")
        axes.set_ylabel("Throughput (tokens/s per GPU)")
        axes.margins(0.1)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter("{x:,g}")
        figure.legend(frameon=False, loc="outside upper left", ncols=2)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue()
    # Inside HTML an SVG needs no namespaces, and the ids of its groups would repeat from chart to chart.
    return re.sub(r' xmlns(:\w+)?="[^"]*"|(?<=<g) id="\w+"', "", svg[svg.index("<svg") :])


def _draw_run(axes: Axes, results: Sequence[Result], label: str, colour: str, *, is_own: bool) -> None:
    best = frontier(results)
    on_frontier = set(best)
    line = list(filter(None, map(position_of, best)))
    behind = list(filter(None, (position_of(result) for result in results if result not in on_frontier)))
    marker, dashes = ("o", "-") if is_own else ("s", "--")
    if behind:
        xs, ys = zip(*behind, strict=True)
        axes.scatter(xs, ys, s=26, marker=marker, facecolors="none", edgecolors=colour, alpha=0.7)
    if line:
        xs, ys = zip(*line, strict=True)
        axes.plot(xs, ys, marker=marker, linestyle=dashes, color=colour, markersize=5.5, label=label)
    if is_own:
        labels = dict(zip(line, best, strict=True))
        for position in list(labels)[:: len(labels) // _MOST_LABELS + 1]:
            text = _label(labels[position], names_job=len({result.job for result in results}) > 1)
            axes.annotate(
                text, position, xytext=(6, 5), textcoords="offset points", color=colour, fontsize=8.5
            )


def _label(result: Result, *, names_job: bool) -> str:
    """The concurrency, after the end of the job's id where that is needed and does not say it already."""
    conc, name = f"c{result.conc or '?'}", result.job.id.rpartition("/")[2]
    if not names_job:
        return conc
    return _end_of(name if re.search(rf"-{re.escape(conc)}\b", name) else f"{name} {conc}")


def _end_of(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LABEL_WIDTH else f"...{text[3 - _LABEL_WIDTH :]}"
