"""A diff's summary as terminal text, a pull-request comment or a web page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..data import FOLDER
from ..diagnostics import plural, printable
from .summary import Section, Summary

if TYPE_CHECKING:
    from jinja2 import Template

COMMENT_LIMIT = 65_000
"""In bytes; a little under GitHub's 65,536 characters."""

_BRIEF = 6
_COMMENT_VALUE = 400


def as_text(summary: Summary, *, everything: bool) -> str:
    """Long lists of lines and points are cut short unless `everything`. No change ever is."""
    limit = None if everything else _BRIEF
    blocks = [[summary.headline]]
    blocks += ([f"{each.title}:", *_table(each.rows, limit)] for each in summary.notices)
    blocks += (list(_section(each, limit)) for each in summary.sections)
    blocks += ([f"{each.title}:", *_table(each.rows, limit and 2 * limit)] for each in summary.listings)
    if summary.changelog:
        blocks.append(["Append this to perf-changelog.yaml:", "", *summary.changelog.splitlines()])
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def _section(section: Section, limit: int | None) -> Iterator[str]:
    for edit in section.edits:
        yield from _table([(line, "") for line in edit.lines], limit and limit // 2, "", "more lines")
        for value in edit.values:
            paths, change = ", ".join(value.paths), f"{value.old} -> {value.new}{value.reach}"
            yield from (
                [f"  {paths}  {change}"] if len(paths + change) < 100 else [f"  {paths}", f"    {change}"]
            )
    rows = section.entries if limit else [(id, "") for id in section.points]
    yield from _table(rows, limit, "      ", "more entries") if rows else ["      reaches no recipe"]
    for kept in (kept for edit in section.edits for kept in edit.kept):
        lead = f"  not reached: {plural(len(kept.points), 'recipe')} keep{'s' * (len(kept.points) == 1)}"
        yield f"{lead} {kept.value}, set {f'at {kept.lines[0][0]}' if len(kept.lines) == 1 else 'at:'}"
        if len(kept.lines) == 1:
            yield from _table([(id, "") for id in kept.points], limit and limit // 2, "      ")
        else:
            rows = kept.rows if limit else [(line, id) for line, ids in kept.lines for id in ids]
            yield from _table(rows, limit and limit // 2, "      ", "more lines")


def _table(
    rows: Sequence[tuple[str, str]], limit: int | None, indent: str = "  ", more: str = "more"
) -> list[str]:
    shown = rows if limit is None or len(rows) <= limit + 1 else rows[:limit]
    width = max((len(name) for name, about in shown if about), default=0)
    lines = [f"{indent}{name:<{width}}  {about}".rstrip() for name, about in shown]
    return lines + [f"{indent}and {len(rows) - len(shown)} {more}"] * (len(shown) < len(rows))


def as_markdown(summary: Summary) -> str:
    """The fullest comment that fits: lists of points are shortened first, then the broadest edits go."""
    template = _template("diff.md.j2", escape=False)
    total = sum(len(section.edits) for section in summary.sections)
    edits, limit = total, 1000
    while True:
        text = template.render(
            summary=_first(summary, edits), limit=limit, omitted=total - edits, total=total
        )
        if len(text.encode(errors="replace")) <= COMMENT_LIMIT:
            return text
        if limit > _BRIEF:
            limit //= 3
        elif edits:
            edits = edits * 9 // 10
        else:
            summary, limit = replace(summary, changelog=""), max(0, limit - 1)


def _first(summary: Summary, edits: int) -> Summary:
    sections = []
    for section in summary.sections:
        if edits > 0:
            sections.append(replace(section, edits=section.edits[:edits]))
        edits -= len(section.edits)
    return replace(summary, sections=sections)


def as_html(summary: Summary) -> str:
    return _template("diff.html.j2", escape=True).render(summary=summary)


def _code(text: str) -> str:
    """A Markdown code span that nothing in `text` can close."""
    text = printable(text)
    cut = f" (cut from {len(text):,} characters)" if len(text) > _COMMENT_VALUE else ""
    text, ticks = text[:_COMMENT_VALUE], _ticks(text[:_COMMENT_VALUE], 1)
    return f"{ticks} {text} {ticks}{cut}" if "`" in text else f"`{text}`{cut}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _template(name: str, *, escape: bool) -> Template:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    environment = Environment(loader=FileSystemLoader(FOLDER / "templates"), autoescape=escape, **options)
    environment.filters |= {"code": _code, "fence": lambda text: _ticks(text, 3), "counted": plural}
    return environment.get_template(name)
