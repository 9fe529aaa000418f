"""Failed jobs by their cause, with whether a retry can help and what to change."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..model.diagnostics import plural, printable
from ..model.values import grouped, show
from .causes import Cause, Remedy
from .page import Excerpt, Grid, Panel, Sentence, Span, code, sentence

_RETRY = {
    "yes": "A retry should help.",
    "once": "One retry may help.",
    "no": "A retry cannot help.",
    "unknown": "Whether a retry helps is not known.",
}
_LISTED = 8
_EXCERPTS = 3
_MESSAGE = re.compile(r"(\w*Error|\w*Exception|error): .*")


def failure_panels(failed: Iterable[tuple[str, Cause]]) -> list[Panel]:
    """One for each cause among these jobs' ids and causes, the commonest first."""
    groups = sorted(grouped(failed, lambda job: _gist(job[1])).values(), key=len, reverse=True)
    return [_panel(group) for group in groups]


def _gist(cause: Cause) -> tuple[str, str, str]:
    """Exceptions that no signature knows are one cause only if they say the same."""
    return cause.kind, cause.means, _message(cause) if cause.kind == "exception" else ""


def _message(cause: Cause) -> str:
    """The start of what a line says, without its prefix and its numbers."""
    message = _MESSAGE.search(cause.text)
    return re.sub(r"[\d.]+", "", message[0] if message else cause.text)[:70]


def _panel(jobs: list[tuple[str, Cause]]) -> Panel:
    first = jobs[0][1]
    title = sentence(f"{plural(len(jobs), 'job')} failed: ", code(first.kind), f". {_RETRY[first.retry]}")
    panel = Panel(title, [sentence(printable(first.means))], is_failure=True)
    for cause, *_ in list(grouped((cause for _, cause in jobs), _message).values())[:_EXCERPTS]:
        place = short_path(cause.log) + (f":{cause.line}" if cause.line else "")
        panel.parts.append(Excerpt(printable(place), printable(cause.text)))
    remedies = {
        (remedy.path, remedy.file, remedy.line, show(remedy.value)): remedy
        for _, cause in jobs
        for remedy in cause.changes
    }
    rows = [_remedy_row(remedy) for remedy in remedies.values()]
    if rows:
        panel.parts.append(Grid((), rows[:_LISTED]))
    if len(rows) > _LISTED:
        panel.parts.append(sentence(f"and {len(rows) - _LISTED} more lines, which --format json has"))
    panel.parts.append(listing("Jobs: " if len(jobs) > 1 else "Job: ", [id for id, _ in jobs]))
    return panel


def _remedy_row(remedy: Remedy) -> list[Span]:
    if remedy.file is None:
        return [Span(remedy.direction), code(remedy.path), Span(""), Span("the recipe does not set it")]
    place = f"{remedy.file}:{remedy.line}" if remedy.line else remedy.file
    return [Span(remedy.direction), code(remedy.path), code(show(remedy.value, 50)), code(place)]


def listing(lead: str, names: list[str]) -> Sentence:
    shown = [part for name in names[:_LISTED] for part in (", ", code(name))][1:]
    return sentence(lead, *shown, f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")


def short_path(path: Path | None) -> str:
    """From the working directory, if the path lies within that."""
    with suppress(ValueError, OSError):
        if path:
            return str(path.relative_to(Path.cwd()))
    return str(path or "")
