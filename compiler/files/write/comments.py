"""Finding the comments of a YAML file, so that an edit can keep them."""

from __future__ import annotations

import re

from .outline import Extent, outline

_COMMENT = re.compile(r"#[^\r\n]*")
_BLOCK_HEADER = re.compile(r"(?:[&!]\S*\s+|#.*\n\s*)*[|>].*")


def comments_in(text: str) -> list[str]:
    return comments_between(text, 0, len(text), outline(text))


def comments_between(text: str, start: int, end: int, *spans: Extent) -> list[str]:
    """The comments between two offsets. `spans` hold the scalars there, in which a `#` is text."""
    gaps, position = [], start
    for scalar in (scalar for span in spans for scalar in span.scalars()):
        first = scalar.start
        if scalar.event.style in ("|", ">"):  # its header line may end in a comment
            header = _BLOCK_HEADER.match(text, first, scalar.end)
            first = header.end() if header else first
        gaps.append(text[position:first])
        position = max(position, scalar.end)
    gaps.append(text[position:end])
    return [comment.rstrip() for gap in gaps for comment in _COMMENT.findall(gap)]
