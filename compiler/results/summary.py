"""What `results` says, in the order in which people need it: the answer, the failures, then every figure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from ..model.diagnostics import plural, series
from ..model.values import grouped, show
from .comparison import (
    NOISE,
    THROUGHPUT,
    Benchmark,
    Movement,
    ValueDifference,
    benchmark_of,
    change_in,
    contest_of,
    contests,
    movement_of,
)
from .failures import failure_panels, listing, short_path
from .jobs import JudgedJob, Result
from .page import Grid, Page, Panel, Sentence, Span, code, sentence
from .report import Results

_MOVEMENTS: dict[Movement, str] = {
    "faster": "faster",
    "slower": "slower",
    "mixed": "mixed",
    "same": f"within {NOISE:.0%}",
}
_TTFT = "median_ttft"


def summarise(report: Results) -> Page:
    failures = failure_panels((job.id, job.cause) for job in report.jobs if job.cause)
    remarks = [_tally(report)]
    if report.against:
        remarks = [
            *_typical_change(report),
            _tally(report, "This run is"),
            _tally(report.against, "The other is"),
        ]
    panels = [*_comparisons(report), *_contests(report), *failures, *_tables(report), *_leftovers(report)]
    return Page(_headline(report), remarks, panels)


def _title(benchmark: Benchmark) -> Sentence:
    load = f"{benchmark.isl} in, {benchmark.osl} out" if benchmark.isl else "lengths not stated"
    gpu: list[str | Span] = [" on ", code(benchmark.gpu)] if benchmark.gpu else []
    return sentence(
        code(benchmark.model or "(no recipe)"), *gpu, f", {'agentic' if benchmark.is_agentic else load}"
    )


def _headline(report: Results) -> str:
    failed = sum(job.state == "failed" for job in report.jobs)
    failures = f" {plural(failed, 'job')} failed." if failed else ""
    if report.against is None:
        valid = sum(result.valid for result in report.results)
        return f"{plural(valid, 'valid result')} from {plural(len(report.jobs), 'job')}.{failures}"
    counts = Counter(filter(None, map(movement_of, report.results)))
    if not counts:
        return f"No valid result has a valid partner in the other run.{failures}"
    tally = series([f"{counts[name]} {words}" for name, words in _MOVEMENTS.items() if name in counts], "and")
    return f"Of {plural(counts.total(), 'result')} in both runs: {tally}.{failures}"


def _typical_change(report: Results) -> Iterator[Sentence]:
    for name in ("Throughput per GPU", "Interactivity"):
        shares = [
            change_in(result, result.interactivity if name == "Interactivity" else THROUGHPUT)
            for result in report.results
        ]
        known = sorted(share for share in shares if share is not None)
        if known:
            is_even = _percent(known[0]) == _percent(known[-1])
            spread = "" if is_even else f" at the median, from {_percent(known[0])} to {_percent(known[-1])}"
            yield sentence(f"{name}: {_percent(median(known))}{spread}.")


def _tally(report: Results, label: str = "In") -> Sentence:
    states = ", ".join(
        f"{count} {state}" for state, count in Counter(job.state for job in report.jobs).items()
    )
    parts: list[str | Span] = [f"{label} ", code(short_path(report.path)), f": {states or 'no job'}"]
    hours = [job.gpu_hours for job in report.jobs if job.gpu_hours is not None]
    if sum(hours) >= 0.05:
        some = "" if len(hours) == len(report.jobs) else f" for {plural(len(hours), 'job')}"
        parts.append(f"; {sum(hours):,.1f} GPU-hours{some}")
    known = (job.folder.provenance for job in report.jobs)
    commits = dict.fromkeys(
        (stored.commit[:10], stored.has_edits) for stored in known if stored and stored.commit
    )
    for index, (commit, has_edits) in enumerate(commits):
        parts += [", " if index else "; commit ", code(commit), " with edits" * has_edits]
    return sentence(*parts, ".")


def _comparisons(report: Results) -> Iterator[Panel]:
    """A panel for each set of values that differ, the one that moved a result most first."""
    found = {pair: (repr(values), values) for pair, values in report.differences.items()}
    compared = {result: found[result.job, result.against.job] for result in report.results if result.against}
    groups = grouped(compared, lambda result: compared[result][0]).values()
    for results in sorted(groups, key=_largest_change, reverse=True):
        values = compared[results[0]][1]
        jobs = plural(len({result.job for result in results}), "job")
        differ = (
            f"{plural(len(values), 'value')} differ{'s' * (len(values) == 1)}"
            if values
            else "the same recipe"
        )
        panel = Panel(sentence(f"{jobs}: {differ}"))
        if values:
            panel.parts.append(
                Grid(sentence("value", "against", "this run", "set at"), list(map(_difference_row, values)))
            )
        figures = ("tok/s/GPU", "change", "tok/s/user", "change", "TTFT s", "change")
        panel.parts.append(
            _by_job(sentence("job", "conc", *figures, "verdict"), list(map(_change_row, results)))
        )
        yield panel


def _largest_change(results: Sequence[Result]) -> float:
    return max(abs(change_in(result, THROUGHPUT) or 0) for result in results)


def _difference_row(difference: ValueDifference) -> list[Span]:
    old, new = (
        Span("not set") if value is None else code(show(value)) for value in (difference.old, difference.new)
    )
    return [code(difference.path), old, new, code(difference.source or "")]


def _change_row(result: Result) -> list[Span]:
    row = [code(_label(result.job)), _count(result.conc)]
    for figure in (THROUGHPUT, result.interactivity, _TTFT):
        share = change_in(result, figure)
        change = Span("-" if share is None else _percent(share), "number")
        if share is not None and round(abs(share), 9) > NOISE:
            change = change._replace(style="better" if (share > 0) != (figure == _TTFT) else "worse")
        row += [_figure(result, figure), change]
    if movement := movement_of(result):
        return [*row, Span(_MOVEMENTS[movement])]
    return [*row, Span("not valid in the other run" if result.valid else "not valid")]


def _contests(report: Results) -> Iterator[Panel]:
    """Which of the varied values gave the most throughput, at each concurrency."""
    rows = []
    for (id, *_), rivals in contests(report.results).items():
        ranked = [result for result in rivals if result.valid and result.figures.get(THROUGHPUT)]
        ranked.sort(key=lambda result: result.figures[THROUGHPUT], reverse=True)
        if not ranked:
            continue
        top, tied = ranked[0], sum(bool(result.best) for result in ranked) - 1
        lead = "the only valid result"
        if tied:
            lead = f"no clear best: {tied} more within {NOISE:.0%}"
        elif len(ranked) > 1:
            lead = f"{_percent(top.figures[THROUGHPUT] / ranked[1].figures[THROUGHPUT] - 1)} over the next"
        names = _column_names(list(top.job.varied))
        values = " ".join(f"{name}={text}" for name, text in zip(names, top.job.varied.values(), strict=True))
        rows.append([code(id), _count(top.conc), code(values), _figure(top, THROUGHPUT), Span(lead)])
    if rows:
        header = sentence("job", "conc", "values", "tok/s/GPU", "")
        yield Panel(sentence("The varied values with the most throughput"), [_by_job(header, rows)])


def _tables(report: Results) -> Iterator[Panel]:
    for benchmark, results in grouped(report.results, benchmark_of).items():
        paths = list(dict.fromkeys(path for result in results for path in result.job.varied))
        if paths:
            results.sort(key=lambda result: (str(contest_of(result)[0]), result.conc or 0))
        speed = "p90" if benchmark.is_agentic else "median"
        figures = ("tok/s/GPU", "output/GPU", f"{speed} tok/s/user", "median TTFT s")
        header = sentence("job", *map(code, _column_names(paths)), "conc", "GPUs", *figures, "")
        rivals = Counter(contest_of(result) for result in results if result.best)
        rows = [_row(result, paths, is_tied=rivals[contest_of(result)] > 1) for result in results]
        yield Panel(_title(benchmark), [_by_job(header, rows)], chart_of=benchmark)


def _row(result: Result, paths: list[str], *, is_tied: bool) -> list[Span]:
    job = result.job
    marks = ["frontier"] * result.pareto + ["tied for best" if is_tied else "best"] * bool(result.best)
    return [
        code(contest_of(result)[0] if job.folder.provenance else _label(job)),
        *(code(job.varied.get(path, "")) for path in paths),
        _count(result.conc),
        _count(sum(job.gpus.values())),
        *(_figure(result, name) for name in (THROUGHPUT, "output_tput_per_gpu", result.interactivity, _TTFT)),
        Span(", ".join(marks) if result.valid else f"not valid: {result.problem}"),
    ]


def _label(job: JudgedJob) -> str:
    """srtctl's folders are numbers, which say little without the recipe's name."""
    return f"{job.id} {job.folder.name}".strip() if job.id.isdecimal() else job.id


def _by_job(header: Sentence, rows: list[list[Span]]) -> Grid:
    """A table whose first column is of ids. A config key that several share moves into its heading."""
    keys = {job.text.rpartition("/")[0] for job, *_ in rows}
    if len(rows) < 2 or len(keys) > 1 or not (key := keys.pop()):
        return Grid(header, rows)
    shortened = [[code(job.text.removeprefix(f"{key}/")), *rest] for job, *rest in rows]
    return Grid([code(f"{key}/"), *header[1:]], shortened)


def _column_names(paths: list[str]) -> list[str]:
    """The last parts of dotted paths, or the whole paths if two end alike."""
    ends = [path.rpartition(".")[2] for path in paths]
    return ends if len(set(ends)) == len(ends) else paths


def _leftovers(report: Results) -> Iterator[Panel]:
    alone = [result for result in report.results if report.against and not result.against]
    for title, results in (("Only in this run", alone), ("Only in the other run", report.unmatched)):
        rows = [
            [code(_label(job)), Span(f"concurrency {', '.join(str(result.conc or '?') for result in own)}")]
            for job, own in grouped(results, lambda result: result.job).items()
        ]
        if rows:
            yield Panel(sentence(title), [Grid((), rows)])
    # A job with a cause has been listed under that.
    empty = grouped((job for job in report.jobs if not (job.results or job.cause)), lambda job: job.state)
    if empty:
        lists = [listing(f"{len(jobs)} {state}: ", [job.id for job in jobs]) for state, jobs in empty.items()]
        yield Panel(sentence("Jobs with no result file"), [*lists])


def _figure(result: Result, name: str) -> Span:
    """An invalid result's figures are left out, so that nobody quotes them."""
    value = result.figures.get(name) if result.valid else None
    return Span("-" if value is None else f"{value:,.{3 if name == _TTFT else 1}f}", "number")


def _count(number: int | None) -> Span:
    return Span(str(number or "-"), "number")


def _percent(share: float) -> str:
    return f"{share:+.1%}".replace("-0.0%", "+0.0%")
