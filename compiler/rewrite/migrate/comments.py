"""What becomes of the comments when several equal values are written once."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...files.write.written import Written
from ...model.diagnostics import printable

_HEADING_WORDS = 5
"""The most words of a comment that only heads a group of keys."""


def wording(comment: Iterable[str]) -> str:
    """Equal for comments that differ only in case, spacing or where their lines break."""
    return " ".join(word for line in comment for word in line.lower().split() if word != "#")


def _is_heading(comment: Iterable[str]) -> bool:
    words = wording(comment)
    return len(words.split()) <= _HEADING_WORDS and ":" not in words


def usual(comments: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The comment that half or more of the recipes have in one place, if any do."""
    for comment, count in Counter(filter(None, comments)).most_common(1):
        return comment if count > 1 and 2 * count >= len(comments) else ()
    return ()


def pooled(values: Sequence[Written]) -> Written:
    """One of several equal values, with each different comment that they have."""
    commented: dict[str, Written] = {}
    for value in values:
        if remarks := value.remarks:
            commented.setdefault(wording(remarks), value)
    first, *others = commented.values() or values[:1]
    if first.is_map:
        first = first.holding(
            {key: pooled([value.entries[key] for value in values]) for key in first.entries}
        )
    elif first.items:
        first = first.holding(
            [pooled(items) for items in zip(*(value.items for value in values), strict=True)]
        )
    for other in others:
        heading, *rest = other.remarks
        is_repeated = _is_heading([heading]) and wording([heading]) in (
            wording([line]) for line in first.remarks
        )
        first = replace(first, above=(*first.above, *(rest if is_repeated else other.remarks)))
    return first


def attributed(values: Mapping[str, Written]) -> list[Written]:
    """Equal values from several files, ready to be pooled.

    A comment that few of the files have may be true only there, so it is headed by its file's name.
    """
    common = usual([value.remarks for value in values.values()])
    seen, result = set(), []
    for file, value in values.items():
        words = wording(value.remarks)
        if value.remarks == common or _is_heading(value.remarks):
            result.append(value)
        else:
            source = f"# From {printable(posixpath.basename(file))}:"
            result.append(value.uncommented().under([] if words in seen else [source, *value.remarks]))
            seen.add(words)
    return result


def unsaid(value: Written, other: Written) -> tuple[str, ...]:
    """The comments in `value` that `other`, an equal value, lacks."""
    remarks = value.all_remarks()
    if not remarks or wording(remarks) == wording(other.all_remarks()):
        return ()
    said = {wording([line]) for line in other.all_remarks()}
    return () if all(wording([line]) in said for line in remarks) else remarks
