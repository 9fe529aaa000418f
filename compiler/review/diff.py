"""Comparing two sides: which points changed, and the changes grouped by cause."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

from ..compile.build import attempt_job
from ..compile.resolve.points import as_eval, eval_only
from ..model.diagnostics import Diagnostic, collate, errors_in, reaching
from ..model.secrets import hidden
from ..model.tree import KeyPath, Node
from ..model.values import as_text, canonical, dotted, grouped
from . import pairing
from .causes import Caused, caused_changes
from .edited_lines import BothSidesEdits, CausingLine
from .line_edits import LineEdits
from .sides import Side, Version, version_of
from .site_changes import SiteComparison
from .tool_changes import ToolComparison
from .unreached import Override, overrides

EVAL = "eval"
"""The first step of the path of a change to a point's eval recipe."""


@dataclass
class Group:
    """One change of one value, from one line, in every point that has it."""

    path: KeyPath
    old: Node | None
    new: Node | None
    cause: CausingLine | None
    points: list[str] = field(default_factory=list)


@dataclass
class Diff:
    old: Side
    new: Side
    changed: list[str]
    added: list[str]
    removed: list[str]
    renamed: dict[str, str]
    """Of `added`, those that continue one of `removed` under a new id: new id to old."""
    not_compared: list[str]
    groups: list[Group]
    """Those of fewest points first."""
    overrides: list[Override]
    site_faults: list[Diagnostic]
    """Why the `srtslurm.yaml`, srtctl or scripts of some jobs could not be compared."""
    eval_faults: list[Diagnostic]
    """Why some eval recipes could not be compared."""

    @property
    def is_empty(self) -> bool:
        return not (self.changed or self.added or self.removed or self.not_compared)

    def as_json(
        self, missing_from_changelog: list[str], changelog_faults: list[Diagnostic]
    ) -> dict[str, Any]:
        kept = grouped(self.overrides, lambda each: (each.cause.whole_line, each.change.full_path))
        return {
            "changed": self.changed,
            "added": self.added,
            "removed": self.removed,
            "renamed": [{"old": old, "new": new} for new, old in self.renamed.items()],
            "not-compared": self.not_compared,
            "base-errors": _errors_json(self.old.errors),
            "srtslurm-errors": _errors_json(self.site_faults),
            "eval-errors": _errors_json(self.eval_faults),
            "missing-from-changelog": missing_from_changelog,
            "changelog-errors": _errors_json(changelog_faults),
            "groups": [self._group_json(group, kept) for group in self.groups],
        }

    def _group_json(self, group: Group, kept: Mapping[Any, list[Override]]) -> dict[str, Any]:
        node = group.new or group.old
        assert node is not None
        cause = group.cause or CausingLine.at(node, deleted=group.new is None)
        return {
            "path": dotted(group.path),
            "kind": "added" if group.old is None else "removed" if group.new is None else "changed",
            "old": group.old and _for_json(hidden(group.path, group.old.plain)),
            "new": group.new and _for_json(hidden(group.path, group.new.plain)),
            "origin": cause._asdict(),
            "points": group.points,
            "not-reached": [each.point for each in kept.get((cause.whole_line, group.path), ())],
        } | ({} if group.cause else {"cause-found": False})


def compare(old: Side, new: Side, root: Path | None = None) -> Diff:
    """`root` is the project's folder, where both sides are revisions of it."""
    gone = [
        version for id, version in old.versions.items() if id not in new.versions and not new.may_have(id)
    ]
    come = [
        version for id, version in new.versions.items() if id not in old.versions and not old.may_have(id)
    ]
    renamed = pairing.renamed(gone, come, old, new)
    pairs = [(old.versions[id], version) for id, version in new.versions.items() if id in old.versions]
    pairs += renamed

    edits = site = tools = None
    if root and old.workspace and new.workspace:
        edits = BothSidesEdits.of(LineEdits(old.workspace.reader, new.workspace.reader))
        site = SiteComparison(root, old.workspace, new.workspace, edits)
        tools = ToolComparison(old.workspace, new.workspace, edits)
    eval_faults: list[Diagnostic] = []
    caused: dict[str, list[Caused]] = {}
    for before, after in pairs:
        caused[after.id] = caused_changes(before, after, edits)
        if site and tools and before.job and after.job:
            caused[after.id] += list(_eval_changes(before, after, edits, caused[after.id], eval_faults))
            caused[after.id] += site.changes(before.job, after.job)
            compared = tools.of(after.job)
            caused[after.id] += compared.changes
            site.failures.setdefault(after.id, []).extend(compared.faults)

    settled = {version.id for version in gone + come} | (old.versions.keys() & new.versions.keys())
    every_id = dict.fromkeys([*new.versions, *old.versions, *sorted(old.failed_ids | new.failed_ids)])
    site_failures = site.failures.items() if site else ()
    return Diff(
        old,
        new,
        changed=[id for id in new.versions if id in old.versions and caused[id]],
        added=[version.id for version in come],
        removed=[version.id for version in gone],
        renamed={after.id: before.id for before, after in renamed},
        not_compared=[id for id in every_id if id not in settled],
        groups=_groups(caused, edits),
        overrides=list(overrides(pairs, edits)) if edits else [],
        site_faults=collate(fault for id, faults in site_failures for fault in reaching(faults, id)),
        eval_faults=collate(eval_faults),
    )


def _eval_changes(
    old: Version, new: Version, edits: BothSidesEdits | None, shown: list[Caused], faults: list[Diagnostic]
) -> Iterator[Caused]:
    """The changes to a point's eval recipe, but for those that its own recipe has `shown` already."""
    if not (old.job and new.job and old.job.row and new.job.row):
        return
    rows = old.job.row, new.job.row
    if not any(map(eval_only, rows)) or len({bool(row.read("eval-srt-recipe")) for row in rows}) > 1:
        return  # an eval recipe that comes or goes is a change of the matrix
    before = attempt_job(old.job.workspace, as_eval(rows[0]))
    after = attempt_job(new.job.workspace, as_eval(rows[1]))
    if before.job is None or after.job is None:
        faults += errors_in(before.diagnostics if after.job else after.diagnostics)
        return
    known = {(change.full_path, value_key(change.old), value_key(change.new)) for change, _ in shown}
    for change, cause in caused_changes(version_of(before.job), version_of(after.job), edits):
        is_in_recipe = change.path[0] not in new.about.entries
        if is_in_recipe and (change.full_path, value_key(change.old), value_key(change.new)) not in known:
            yield change._replace(path=(EVAL, *change.path)), cause


def _groups(caused: dict[str, list[Caused]], edits: BothSidesEdits | None) -> list[Group]:
    lines = {cause.whole_line: cause for changes in caused.values() for _, cause in changes if cause}
    groups: dict[Hashable, Group] = {}
    for id, changes in caused.items():
        for change, own_cause in changes:
            # A rewritten line is one edit, although it takes one value away and gives another.
            rewritten = edits.rewritten_as(own_cause) if edits and own_cause else None
            cause = lines.get(rewritten, own_cause) if rewritten else own_cause
            identity = (cause, change.full_path, value_key(change.old), value_key(change.new))
            group = groups.setdefault(identity, Group(change.full_path, change.old, change.new, cause))
            if group.points[-1:] != [id]:  # two of its clusters may change alike
                group.points.append(id)
    return sorted(groups.values(), key=lambda group: len(group.points))


def value_key(node: Node | None) -> str | None:
    return None if node is None else canonical(node.plain)


def _errors_json(errors: list[Diagnostic]) -> list[dict[str, Any]]:
    return [{"message": error.message, "file": error.file, "line": error.line} for error in errors]


def _for_json(value: Any) -> Any:
    """JSON has no dates, infinities or NaN, and only text for keys."""
    if isinstance(value, dict):
        return {as_text(key): _for_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_for_json, value))
    is_native = (
        value is None or isinstance(value, int | str) or (isinstance(value, float) and isfinite(value))
    )
    return value if is_native else str(value)
