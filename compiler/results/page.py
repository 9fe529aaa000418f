"""A report as sections of sentences and tables, which text, Markdown and HTML all show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..model.diagnostics import printable
from .comparison import Benchmark


class Span(NamedTuple):
    """A part of a sentence, or a cell."""

    text: str
    style: Literal["plain", "code", "number", "better", "worse"] = "plain"
    """People's own text is `code`. The last three are figures, which line up on the right."""

    @property
    def is_figure(self) -> bool:
        return self.style not in ("plain", "code")


Sentence = Sequence[Span]


class Grid(NamedTuple):
    header: Sequence[Span]
    rows: Sequence[Sequence[Span]]

    @property
    def figure_columns(self) -> list[bool]:
        return [any(cell.is_figure for cell in column) for column in zip(*self.rows, strict=True)]


class Excerpt(NamedTuple):
    """A line of a log."""

    place: str
    text: str


@dataclass
class Panel:
    title: Sentence
    parts: list[Sentence | Grid | Excerpt] = field(default_factory=list)
    is_failure: bool = False
    chart_of: Benchmark | None = None


class Page(NamedTuple):
    headline: str
    remarks: list[Sentence]
    panels: list[Panel]


def code(text: object) -> Span:
    return Span(printable(str(text)), "code")


def sentence(*parts: str | Span) -> Sentence:
    return [part if isinstance(part, Span) else Span(part) for part in parts]


def as_text(page: Page) -> str:
    lead = "\n".join([printable(page.headline), *map(_plain, page.remarks)])
    return "\n\n".join([lead, *map(panel_as_text, page.panels)])


def panel_as_text(panel: Panel) -> str:
    lines = [_plain(panel.title)]
    for previous, part in zip([None, *panel.parts], panel.parts, strict=False):
        if isinstance(part, Grid):
            lines += [""] * isinstance(previous, Grid) + [f"  {row}" for row in _aligned(part)]
        elif isinstance(part, Excerpt):
            lines += [f"  {part.place}", f"  | {part.text}"]
        else:
            lines.append(f"  {_plain(part)}")
    return "\n".join(lines)


def _plain(spans: Sentence) -> str:
    return printable("".join(span.text for span in spans))


def _aligned(grid: Grid) -> Iterator[str]:
    rows = [[cell.text for cell in row] for row in ([grid.header] if grid.header else []) + list(grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    columns = list(zip(widths, grid.figure_columns, strict=True))
    for row in rows:
        cells = zip(row, columns, strict=True)
        yield "  ".join(
            text.rjust(width) if right else text.ljust(width) for text, (width, right) in cells
        ).rstrip()


def as_markdown(page: Page) -> str:
    blocks = [f"**{_escaped(page.headline)}**", *map(_markdown, page.remarks)]
    for panel in page.panels:
        blocks.append(f"### {_markdown(panel.title)}")
        for part in panel.parts:
            if isinstance(part, Grid):
                blocks.append("\n".join(_markdown_table(part)))
            elif isinstance(part, Excerpt):
                blocks.append(f"{_markdown([code(part.place)])}\n\n> {_markdown([code(part.text)])}")
            else:
                blocks.append(_markdown(part))
    return "\n\n".join(blocks)


def _markdown(spans: Sentence) -> str:
    from ..files.write.documents import code_span

    return "".join(
        code_span(span.text) if span.style == "code" and span.text else _escaped(span.text) for span in spans
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~#$]", r"\\\g<0>", printable(text))


def _markdown_table(grid: Grid) -> Iterator[str]:
    def row(cells: Sequence[Span]) -> str:
        return "| " + " | ".join(_markdown([cell]).replace("|", r"\|") for cell in cells) + " |"

    figure_columns = grid.figure_columns
    yield row(grid.header or [Span("")] * len(figure_columns))
    yield "|" + "|".join("--:" if is_figure else "---" for is_figure in figure_columns) + "|"
    yield from map(row, grid.rows)
