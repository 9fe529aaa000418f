"""A diff's summary as terminal text, a pull-request comment or a web page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.diagnostics import plural, printable
from .summary import Section, Summary

COMMENT_LIMIT = 65_000
"""In bytes; a little under GitHub's 65,536 characters."""

_BRIEF = 6
"""How many rows of a list are shown where it is cut short."""
_WIDTH = 100


def as_text(summary: Summary, *, everything: bool, advice: str = "") -> str:
    """Long lists of lines and points are cut short unless `everything`. No edit ever is.

    `advice` says how to see more, and is shown only where there may be more.
    """
    limit = None if everything else _BRIEF
    blocks = [[summary.headline]]
    blocks += ([f"Note: {remark}"] for remark in summary.remarks)
    blocks += ([f"{listing.title}:", *_table(listing.rows, limit)] for listing in summary.notices)
    blocks += (list(_section(section, limit)) for section in summary.sections)
    blocks += (
        [f"{listing.title}:", *_table(listing.rows, limit and 2 * limit)] for listing in summary.listings
    )
    if summary.changelog:
        blocks.append(["Append this to perf-changelog.yaml:", "", *summary.changelog.splitlines()])
    if advice and summary.sections and not everything:
        blocks.append([advice])
    if summary.costs:
        blocks.append(summary.costs)
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def _section(section: Section, limit: int | None) -> Iterator[str]:
    inner_limit = limit and limit // 2
    for edit in section.edits:
        yield from _table([(line, "") for line in edit.lines], inner_limit, "", "more lines")
        for value in edit.values:
            paths, change = ", ".join(value.paths), f"{value.old} -> {value.new}{value.reach}"
            if len(paths + change) < _WIDTH:
                yield f"  {paths}  {change}"
            else:
                yield from (f"  {paths}", f"    {change}")
        yield from _table(edit.former_images, inner_limit, "    ", "more images")
    rows = section.entries if limit else [(id, "") for id in section.points]
    yield from _table(rows, limit, "      ", "more entries") if rows else ["      changes no existing job"]
    for kept in (kept for edit in section.edits for kept in edit.kept):
        lead = f"  not reached: {plural(len(kept.points), 'job')} keep{'s' * (len(kept.points) == 1)}"
        if len(kept.lines) == 1:
            yield f"{lead} {kept.value}, set at {kept.lines[0][0]}"
            yield from _table([(id, "") for id in kept.points], inner_limit, "      ")
        else:
            yield f"{lead} {kept.value}, set at:"
            rows = kept.rows if limit else [(line, id) for line, ids in kept.lines for id in ids]
            yield from _table(rows, inner_limit, "      ", "more lines")


def _table(
    rows: Sequence[tuple[str, str]], limit: int | None, indent: str = "  ", more: str = "more"
) -> list[str]:
    shown = rows if limit is None or len(rows) <= limit + 1 else rows[:limit]
    width = max((len(name) for name, about in shown if about), default=0)
    lines = [f"{indent}{name:<{width}}  {about}".rstrip() for name, about in shown]
    if len(shown) < len(rows):
        lines.append(f"{indent}and {len(rows) - len(shown)} {more}")
    return lines


def as_markdown(summary: Summary) -> str:
    """The fullest comment that fits: lists of points are shortened first, then the broadest edits go."""
    from ..files.write.documents import render

    total = sum(len(section.edits) for section in summary.sections)
    edits, limit = total, 1000
    while True:
        text = render(
            "diff.md.j2", summary=_first(summary, edits), limit=limit, omitted=total - edits, total=total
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
    from ..files.write.documents import render

    return render("diff.html.j2", summary=summary)
