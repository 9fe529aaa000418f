"""Deleting keys from someone's YAML file, and leaving every other byte and every comment as it is.

ruamel.yaml finds where each entry starts and ends. Its dumper is not used, because it would reflow
untouched lines and drop quotes that matter to YAML 1.1.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from .comments import Comments
from .outline import Extent, Place, Splice, after_colon, newline_of, outline, spliced

_COMMA = re.compile(r"(?:\s|#.*\n)*, *")


def delete_keys(text: str, places: Collection[Place]) -> str:
    """`text` without the entries whose keys are at `places`. A mapping that loses them all becomes `{}`."""
    return spliced(text, _cuts(text, Comments(text), outline(text), places, None))


def _cuts(
    text: str, comments: Comments, span: Extent, places: Collection[Place], own_key: Extent | None
) -> Iterator[Splice]:
    if span.kind != "MappingStart":
        for child in span.children:
            yield from _cuts(text, comments, child, places, None)
        return
    entries = list(zip(span.children[::2], span.children[1::2], strict=True))
    kept = [(key, value) for key, value in entries if key.place not in places]
    for key, value in kept:
        yield from _cuts(text, comments, value, places, key)
    if len(kept) == len(entries):
        return
    if span.event.flow_style:
        inside = span.event.end_mark.index  # just past the brace
        is_emptied = not kept and text[span.end - 1] == "}" and not comments.between(inside, span.end)
        yield from [(inside, span.end - 1, "")] if is_emptied else _flow_cuts(text, comments, entries, places)
        return
    for key, value in entries:
        if key.place in places:
            is_placeholder = not kept and own_key is None and key is entries[0][0]
            yield _block_cut(text, comments, key, value, "{}" if is_placeholder else "")
    if not kept and own_key:
        colon = after_colon(text, own_key.end)
        yield colon, colon, " {}"


def _flow_cuts(
    text: str, comments: Comments, entries: list[tuple[Extent, Extent]], places: Collection[Place]
) -> Iterator[Splice]:
    last_kept = max((index for index, (key, _) in enumerate(entries) if key.place not in places), default=-1)
    for index, (key, value) in enumerate(entries):
        if key.place not in places:
            continue
        start, end = key.start, value.end
        if index < last_kept or last_kept < 0:
            comma = _COMMA.match(text, end)
            end = comma.end() if comma else end
        elif "#" not in text[entries[index - 1][1].end : start]:
            start = entries[index - 1][1].end
        line_break = newline_of(text) + " " * key.event.start_mark.column
        kept = comments.between(start, end)
        gap = " " if kept and not text[start - 1].isspace() else ""
        yield start, end, gap + "".join(comment + line_break for comment in kept)


def _block_cut(text: str, comments: Comments, key: Extent, value: Extent, placeholder: str) -> Splice:
    """Cut the entry's lines, and put back the comments that were among them."""
    start = text.rfind("\n", 0, key.start) + 1
    end = text.find("\n", max(value.end - 1, key.end)) + 1 or len(text)
    newline = "\r\n" if text[:end].endswith("\r\n") else "\n"
    lead = text[start : key.start]
    lines = [(lead + placeholder).rstrip()] if lead.strip() or placeholder else []
    lines += [" " * len(lead) + comment for comment in comments.between(key.start, end)]
    return start, end, "".join(line + newline for line in lines)
