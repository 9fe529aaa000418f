"""A diff arranged for people. The terminal, Markdown and HTML all show this."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..model.diagnostics import Diagnostic, plural, position, printable
from ..model.point import key_of
from ..model.secrets import hidden
from ..model.tree import KeyPath, Node
from ..model.values import dotted, grouped, show
from .comparison import Comparison
from .diff import Diff, Group, value_key
from .edited_lines import CausingLine
from .line_edits import shared_start
from .renames import Rename, renamed_keys
from .sides import MATRIX, Side, is_label
from .unreached import Override

_FOLLOWERS = ("exp-name", "max-model-len", "node-count", "total-cpu-dram-gb")
"""Matrix fields that only follow others, and so never say what an edit is."""
_IMAGE = (MATRIX, "image")
_SHORT = 70
_CONTEXT = 20


class ShownValue(NamedTuple):
    paths: list[str]
    old: str
    new: str
    reach: str
    """Says so if it changes in only some of its edit's points, or if it is the key that changes."""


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
    values: list[ShownValue]
    kept: list[Kept]
    points: list[str]
    former_images: list[tuple[str, str]] = field(default_factory=list)
    """For a bump from several images to one, each old image and how many jobs ran it."""


@dataclass
class Section:
    """The edits that reach exactly the same points."""

    points: list[str]
    entries: list[tuple[str, str]]
    """Each config key with how many of its points these are, or the id of a lone point."""
    edits: list[Edit] = field(default_factory=list)


class TitledList(NamedTuple):
    title: str
    rows: list[tuple[str, str]]


@dataclass
class Summary:
    headline: str
    notices: list[TitledList]
    sections: list[Section]
    listings: list[TitledList]
    changelog: str = ""
    """An entry to paste, where the changelog gate wants one."""
    remarks: list[str] = field(default_factory=list)
    """What to know about the base before reading on."""
    costs: list[str] = field(default_factory=list)

    def add_gate(self, entry: str, faults: list[Diagnostic]) -> None:
        self.changelog = entry
        self.notices += _filled([TitledList("The changelog is refused", _located(faults))])


def summarize_comparison(comparison: Comparison, old_name: str) -> Summary:
    summary = summarize(comparison.diff, old_name)
    summary.remarks = [note.message for note in (*comparison.doubts, *comparison.hints)]
    summary.costs = list(map(str, comparison.costs))
    skipped = [(rerun.key, rerun.scenario) for rerun in comparison.reruns if rerun.id is None]
    summary.notices += _filled([TitledList("Edited, but not compiled by infx, so not shown below", skipped)])
    return summary


def summarize(diff: Diff, old_name: str = "The base revision") -> Summary:
    totals = Counter(map(key_of, diff.new.versions))
    order = {id: index for index, id in enumerate(diff.new.versions)}
    sections: dict[tuple[str, ...], Section] = {}
    edits = _edits(diff, order)
    if diff.old.workspace and diff.new.workspace:  # a generated folder has no lines to blame
        for edit in edits:
            edit.lines = edit.lines or ["cause not found"]
    for edit in sorted(edits, key=lambda edit: (not edit.points, len(edit.points), len(edit.lines))):
        section = Section(edit.points, _entries(edit.points, totals))
        sections.setdefault(tuple(edit.points), section).edits.append(edit)

    added = [id for id in diff.added if id not in diff.renamed]
    former_ids = set(diff.renamed.values())
    removed = [id for id in diff.removed if id not in former_ids]
    listings = [
        TitledList(
            "Renamed",
            [(new, f"was {old.removeprefix(f'{key_of(new)}/')}") for new, old in diff.renamed.items()],
        ),
        TitledList("Added", [(id, _row(diff.new, id)) for id in added]),
        TitledList("Removed", [(id, "") for id in removed]),
        TitledList("Not compared", [(id, "") for id in diff.not_compared]),
    ]
    notices = [
        TitledList(f"{name} does not compile, so only the rest is compared", _located(side.errors))
        for name, side in ((old_name, diff.old), ("The new side", diff.new))
    ]
    notices += [
        TitledList(
            "Some jobs' srtslurm.yaml cannot be made, or a script read, so it is not compared",
            _located(diff.site_faults),
        ),
        TitledList("Some eval recipes do not compile, so they are not compared", _located(diff.eval_faults)),
    ]
    headline = _headline(diff, edits, len(added), len(removed))
    return Summary(headline, _filled(notices), list(sections.values()), _filled(listings))


def _headline(diff: Diff, edits: list[Edit], added: int, removed: int) -> str:
    reaching = sum(bool(edit.points) for edit in edits)
    changed = len({id for group in diff.groups for id in group.points})
    total = plural(len(diff.new.versions), "job")
    lead = (
        f"{plural(reaching, 'edit')} change{'s' * (reaching == 1)} {changed} of {total}"
        if changed
        else f"None of {total} changed"
    )
    counts = f"{added or 'none'} added, {removed or 'none'} removed"
    counts += f", {len(diff.renamed)} renamed" if diff.renamed else ""
    counts += f", {len(diff.not_compared)} not compared" if diff.not_compared else ""
    return f"{lead}; {counts}."


def _named(points: list[str]) -> str:
    keys = ", ".join(dict.fromkeys(map(key_of, points)))
    return points[0] if len(points) == 1 else f"{len(points)} of {keys}"


def _filled(listings: list[TitledList]) -> list[TitledList]:
    return [listing for listing in listings if listing.rows]


def _located(faults: list[Diagnostic]) -> list[tuple[str, str]]:
    return [(position(fault.file, fault.line, fault.column), fault.message) for fault in faults]


def _row(side: Side, id: str) -> str:
    version = side.versions[id]
    place = version.matrix.get("srt-recipe" if version.is_plain else "conc")
    return str(CausingLine.at(place)) if place and version.job else ""


def _entries(points: list[str], totals: Counter[str]) -> list[tuple[str, str]]:
    return [
        (ids[0], "") if len(ids) == 1 < totals[key] else (key, f"{len(ids)} of {totals[key]}")
        for key, ids in grouped(points, key_of).items()
    ]


def _edits(diff: Diff, order: dict[str, int]) -> list[Edit]:
    """The diff's groups as people think of them: renamed keys first, then lines that make one change."""
    kept: dict[Hashable, list[Override]] = grouped(diff.overrides, lambda override: override.cause.whole_line)
    renames, others = renamed_keys(diff.groups)
    by_line = grouped(others, _line_of)
    reached = {group.cause.whole_line for group in diff.groups if group.cause}
    for line, (first, *_) in kept.items():
        if line not in reached and first.change.old and first.change.new:  # an edit that reaches nothing
            by_line[line] = [Group(first.change.full_path, first.change.old, first.change.new, first.cause)]

    edits = []
    for rename in renames:
        # A renaming line may change more: without the old key, a lower layer's value shows through.
        lines = dict.fromkeys(group.cause.whole_line for group in rename.groups if group.cause)
        following = [group for line in lines for group in by_line.pop(line, ())]
        edit = _edit(rename.groups + following, kept, order)
        edit.values = [_renaming(rename), *_values(following, len(edit.points))]
        edits.append(edit)
    alike: dict[Hashable, list[Group]] = defaultdict(list)
    for groups in by_line.values():
        alike[_gist(groups)] += groups
    for groups in alike.values():
        edits.append(_edit(groups, kept, order))
        _fold_bump(edits[-1], groups)
    return edits


def _fold_bump(edit: Edit, groups: list[Group]) -> None:
    """Show a bump from several images to one as a single change, with a list of the old images."""
    bumps = [group for group in groups if group.path == _IMAGE and group.old and group.new]
    recipes: Counter[str] = Counter()
    for group in bumps:
        recipes[_shown(_IMAGE, group.old, None)[0]] += len(group.points)
    if len(recipes) < 2:
        return
    image = bumps[0].new
    by_likeness = grouped(groups, lambda group: bool(group.old) and value_key(group.new) == value_key(image))
    folded, others = by_likeness[True], by_likeness.get(False, [])
    paths = dict.fromkeys(printable(dotted(group.path)) for group in sorted(folded, key=_is_about_point))
    bump = ShownValue(list(paths), plural(len(recipes), "image"), _shown(_IMAGE, None, image)[1], "")
    edit.values = [bump, *_values(others, len(edit.points))]
    edit.former_images = [(f"was {old}", plural(count, "job")) for old, count in recipes.most_common()]


def _is_about_point(group: Group) -> bool:
    return is_label(group.path)


def _edit(groups: list[Group], kept: dict[Hashable, list[Override]], order: dict[str, int]) -> Edit:
    lines: dict[Hashable, CausingLine] = {}
    for cause in sorted({group.cause for group in groups if group.cause}):
        lines.setdefault(cause.whole_line, cause)
    points = sorted({id for group in groups for id in group.points}, key=order.__getitem__)
    overrides = [override for line in lines for override in kept.get(line, ())]
    return Edit(list(map(str, lines.values())), _values(groups, len(points)), _kept(overrides), points)


def _line_of(group: Group) -> Hashable:
    """The line that causes a change, or what stands in for one."""
    return (
        group.cause.whole_line
        if group.cause
        else (value_key(group.old), value_key(group.new), _subject(group))
    )


def _gist(groups: list[Group]) -> Hashable:
    """What the changes from one line come down to. Lines with the same gist are one edit."""
    lead = min(
        groups, key=lambda group: (group.path[0] != MATRIX, group.path[-1] in _FOLLOWERS, dotted(group.path))
    )
    is_bump = lead.path == _IMAGE
    old = None if is_bump else value_key(lead.old)  # a bump is one edit, whatever each entry ran before
    return lead.path[-1], old, value_key(lead.new), bool(lead.points)


def _renaming(rename: Rename) -> ShownValue:
    parents = dict.fromkeys(printable(dotted(group.path[:-1])) or "(top level)" for group in rename.groups)
    return ShownValue(list(parents), printable(rename.old_key), printable(rename.new_key), " (renamed)")


def _subject(group: Group) -> Hashable:
    """Without sources, long values that change alike are one edit; short ones only under one name."""
    is_distinctive = all(node and len(str(node.plain)) > _CONTEXT for node in (group.old, group.new))
    return None if is_distinctive else group.path[-1]


def _values(groups: Sequence[Group], total: int) -> list[ShownValue]:
    """An edit's changes, with the paths that change alike in one row. `total` counts the edit's points."""
    reach: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for group in sorted(groups, key=_is_about_point):
        reach[printable(dotted(group.path)), *_shown(group.path, group.old, group.new)].update(group.points)
    values: dict[Hashable, ShownValue] = {}
    for (path, old, new), points in reach.items():
        value = ShownValue([], old, new, f" (in {len(points)} of {total})" if len(points) < total else "")
        values.setdefault((old, new, frozenset(points)), value).paths.append(path)
    return list(values.values())


def _shown(path: KeyPath, old: Node | None, new: Node | None) -> tuple[str, str]:
    """Both values in full, but for a long start or end that they share."""
    before, after = (
        "(unset)" if node is None else printable(show(hidden(path, node.plain), 10**9)) for node in (old, new)
    )
    if max(len(before), len(after)) <= _SHORT:
        return before, after
    start = shared_start(before, after)
    end = shared_start(before[start:][::-1], after[start:][::-1])
    start, end = (size - _CONTEXT if size > 2 * _CONTEXT else 0 for size in (start, end))

    def cut(text: str) -> str:
        return "..." * bool(start) + text[start : len(text) - end] + "..." * bool(end)

    return cut(before), cut(after)


def _kept(overrides: Iterable[Override]) -> list[Kept]:
    lines_by_value: dict[str, dict[str, str]] = defaultdict(dict)
    for override in overrides:
        value = printable(show(hidden(override.change.path, override.winner.plain)))
        lines_by_value[value][override.point] = str(CausingLine.at(override.winner))
    kept = []
    for value, lines in lines_by_value.items():
        kept.append(Kept(value, list(lines), list(grouped(lines, lines.__getitem__).items())))
    return sorted(kept, key=lambda group: len(group.points))
