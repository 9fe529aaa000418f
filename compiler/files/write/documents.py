"""Markdown and HTML from the templates in `data/templates/`, in which people's text stays text."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from ...data import FOLDER
from ...model.diagnostics import plural, printable

_LONGEST_SPAN = 400


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def code_span(text: str) -> str:
    """A Markdown code span that nothing in `text` can close."""
    text = printable(text)
    cut = f" (cut from {len(text):,} characters)" if len(text) > _LONGEST_SPAN else ""
    text = text[:_LONGEST_SPAN]
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}{cut}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=select_autoescape(["html.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"code": code_span, "fence": lambda text: _ticks(text, 3), "counted": plural}
    return environment
