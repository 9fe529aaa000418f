"""A diff arranged for people. The terminal, Markdown and HTML all show this."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..diagnostics import Diagnostic, plural, position, printable
from ..model.point import key_of
from ..model.tree import Node
from ..model.values import dotted, show
from .causes import Cause
from .diff import Diff, Group, value_key
from .sides import Side
from .unreached import Override

_FOLLOWERS = ("exp-name", "max-model-len", "node-count", "total-cpu-dram-gb")
"""Matrix fields that only follow others, and so never say what an edit is."""
_SHORT = 70
_CONTEXT = 20


class Value(NamedTuple):
    paths: list[str]
    old: str
    new: str
    reach: str
    """Says so if it changes in only some of its edit's points."""


class Kept(NamedTuple):
    """Points that an edit did not reach, because they keep this value."""

    value: str
    points: list[str]
    lines: list[tuple[str, list[str]]]
    """Each line that sets the value, with its points."""

    @property
    def rows(self) -> list[tuple[str, str]]:
        return [(line, _named(points)) for line, points in self.lines]


@dataclass
class Edit:
    """One distinct change, made on one line or repeated on several."""

    lines: list[str]
    values: list[Value]
    kept: list[Kept]
    points: list[str]


@dataclass
class Section:
    """The edits that reach exactly the same points."""

    points: list[str]
    entries: list[tuple[str, str]]
    """Each config key with how many of its points these are, or the id of a lone point."""
    edits: list[Edit] = field(default_factory=list)


class Listing(NamedTuple):
    title: str
    rows: list[tuple[str, str]]


@dataclass
class Summary:
    headline: str
    notices: list[Listing]
    sections: list[Section]
    listings: list[Listing]
    changelog: str = ""
    """An entry to paste, where the changelog gate wants one."""

    def add_gate(self, entry: str, faults: list[Diagnostic]) -> None:
        self.changelog = entry
        self.notices += _filled([Listing("The changelog is refused", _located(faults))])


def summarize(diff: Diff, old_name: str = "The base revision") -> Summary:
    totals = Counter(map(key_of, diff.new.versions))
    order = {id: index for index, id in enumerate(diff.new.versions)}
    sections: dict[tuple[str, ...], Section] = {}
    edits = _edits(diff, order)
    for edit in sorted(edits, key=lambda each: (not each.points, len(each.points), len(each.lines))):
        section = Section(edit.points, _entries(edit.points, totals))
        sections.setdefault(tuple(edit.points), section).edits.append(edit)

    added = [id for id in diff.added if id not in diff.renamed]
    former_ids = set(diff.renamed.values())
    removed = [id for id in diff.removed if id not in former_ids]
    listings = [
        Listing(
            "Renamed",
            [(new, f"was {old.removeprefix(f'{key_of(new)}/')}") for new, old in diff.renamed.items()],
        ),
        Listing("Added", [(id, _row(diff.new, id)) for id in added]),
        Listing("Removed", [(id, "") for id in removed]),
        Listing("Not compared", [(id, "") for id in diff.not_compared]),
    ]
    notices = [
        Listing(f"{name} does not compile, so only the rest is compared", _located(side.errors))
        for name, side in ((old_name, diff.old), ("The new side", diff.new))
    ]
    reaching = sum(bool(edit.points) for edit in edits)
    changed = len({id for group in diff.groups for id in group.points})
    total = plural(len(diff.new.versions), "recipe")
    lead = (
        f"{plural(reaching, 'edit')} change{'s' * (reaching == 1)} {changed} of {total}"
        if changed
        else f"None of {total} changed"
    )
    counts = f"{len(added) or 'none'} added, {len(removed) or 'none'} removed"
    counts += f", {len(diff.renamed)} renamed" if diff.renamed else ""
    counts += f", {len(diff.not_compared)} not compared" if diff.not_compared else ""
    return Summary(f"{lead}; {counts}.", _filled(notices), list(sections.values()), _filled(listings))


def _named(points: list[str]) -> str:
    keys = ", ".join(dict.fromkeys(map(key_of, points)))
    return points[0] if len(points) == 1 else f"{len(points)} of {keys}"


def _filled(listings: list[Listing]) -> list[Listing]:
    return [each for each in listings if each.rows]


def _located(faults: list[Diagnostic]) -> list[tuple[str, str]]:
    return [(position(each.file, each.line, each.column), each.message) for each in faults]


def _row(side: Side, id: str) -> str:
    version = side.versions[id]
    return str(Cause.at(version.matrix["conc"])) if version.job else ""


def _entries(points: list[str], totals: Counter[str]) -> list[tuple[str, str]]:
    by_key = defaultdict(list)
    for id in points:
        by_key[key_of(id)].append(id)
    return [
        (ids[0], "") if len(ids) == 1 < totals[key] else (key, f"{len(ids)} of {totals[key]}")
        for key, ids in by_key.items()
    ]


def _edits(diff: Diff, order: dict[str, int]) -> list[Edit]:
    by_cause: dict[Hashable, list[Group]] = defaultdict(list)
    for group in diff.groups:
        by_cause[_line(group.cause) or (value_key(group.old), value_key(group.new), _subject(group))].append(
            group
        )
    kept: dict[Cause, list[Override]] = defaultdict(list)
    for each in diff.overrides:
        kept[each.cause].append(each)
    for cause, (first, *_) in kept.items():
        if (
            _line(cause) not in by_cause and first.change.old and first.change.new
        ):  # an edit that reaches nothing
            by_cause[_line(cause)] = [
                Group(first.change.path + first.change.inside, first.change.old, first.change.new, cause)
            ]

    alike: dict[Hashable, list[Group]] = defaultdict(list)
    for groups in by_cause.values():
        lead = min(
            groups,
            key=lambda group: (group.path[0] != "matrix", group.path[-1] in _FOLLOWERS, dotted(group.path)),
        )
        alike[lead.path[-1], value_key(lead.old), value_key(lead.new), bool(lead.points)] += groups

    edits = []
    for groups in alike.values():
        causes = sorted({group.cause for group in groups if group.cause})
        points = sorted({id for group in groups for id in group.points}, key=order.__getitem__)
        edits.append(
            Edit(
                list({_line(cause): str(cause) for cause in reversed(causes)}.values())[::-1],
                _values(groups, len(points)),
                _kept(e for c in causes for e in kept.get(c, ())),
                points,
            )
        )
    return edits


def _line(cause: Cause | None) -> Hashable:
    return cause and (cause.file, cause.line, cause.deleted)


def _subject(group: Group) -> Hashable:
    """Without sources, long values that change alike are one edit; short ones only under one name."""
    is_distinctive = all(node and len(str(node.plain)) > _CONTEXT for node in (group.old, group.new))
    return None if is_distinctive else group.path[-1]


def _values(groups: Sequence[Group], total: int) -> list[Value]:
    reach: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for group in sorted(groups, key=lambda each: each.path[0] in ("matrix", "variant", "cluster")):
        reach[printable(dotted(group.path)), *_shown(group.old, group.new)].update(group.points)
    values: dict[Hashable, Value] = {}
    for (path, old, new), points in reach.items():
        value = Value([], old, new, f" (in {len(points)} of {total})" if len(points) < total else "")
        values.setdefault((old, new, frozenset(points)), value).paths.append(path)
    return list(values.values())


def _shown(old: Node | None, new: Node | None) -> tuple[str, str]:
    """Both values in full, but for a long start or end that they share."""
    before, after = ("(unset)" if node is None else printable(show(node.plain, 10**9)) for node in (old, new))
    if max(len(before), len(after)) <= _SHORT:
        return before, after
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    start, end = (size - _CONTEXT if size > 2 * _CONTEXT else 0 for size in (start, end))

    def cut(text: str) -> str:
        return "..." * bool(start) + text[start : len(text) - end] + "..." * bool(end)

    return cut(before), cut(after)


def _kept(overrides: Iterable[Override]) -> list[Kept]:
    found: dict[str, dict[str, Cause]] = defaultdict(dict)
    for each in overrides:
        found[printable(show(each.winner.plain))][each.point] = Cause.at(each.winner)
    kept = []
    for value, lines in found.items():
        by_line = defaultdict(list)
        for point, line in lines.items():
            by_line[str(line)].append(point)
        kept.append(Kept(value, list(lines), list(by_line.items())))
    return sorted(kept, key=lambda each: len(each.points))


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
