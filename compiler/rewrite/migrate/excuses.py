"""Keeping a project's waivers and baseline in force, although the lines that they excuse move."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ...check.baseline import baseline_text, can_be_baselined, without_baselined
from ...check.run import Report, check
from ...check.waivers import Waivers
from ...compile.workspace import Workspace, open_folder
from ...files.read.files import Edited, Files
from ...files.read.layout import BASELINE, NATIVE, SETTINGS
from ...files.write.rewrite import rewritten
from ...files.write.writer import text_of
from ...model.diagnostics import Diagnostic
from ...model.globs import selects
from ...model.tree import KeyPath
from .draft import Draft
from .findings import Remark
from .old import OldProject
from .recipes import read

Subject = tuple[str, str, str]
"""What stays of a finding when its line moves: its rule, its message without files' names, and one job."""


def carry_excuses(old: OldProject, new: Draft) -> list[Remark]:
    """Have `check` hide in the new project what it hid in the old one, and nothing else.

    A waiver's `file` follows its folder. Where that is not enough, as when a line moves to a fragment, the
    baseline takes the finding.
    """
    workspace = open_folder(old.root)[1]
    waivers: list[dict[str, str]] = workspace.settings.read("waivers", default=[])
    if not workspace.has_file(BASELINE) and not any("file" in waiver for waiver in waivers):
        return []
    before = _check_without_waivers(workspace, workspace.files, waivers)
    everything = before.sweeps.unfolded(before.diagnostics)
    left = without_baselined(replace(before, diagnostics=_unwaived(everything, waivers)), workspace)
    shown = _subjects(before.sweeps.unfolded(left.diagnostics))
    hidden = _subjects(everything) - shown

    after = _check_without_waivers(Workspace(new, sibling=workspace), new, waivers)
    findings = after.sweeps.unfolded(after.diagnostics)
    still_shown = [finding for finding in findings if _subjects([finding]) & shown]
    moved = [_moved(waiver, old, new, still_shown) for waiver in waivers]
    remarks = list(_rewrite_waivers(new, waivers, moved))
    waivers = [waiver for waiver in moved if waiver]

    recorded = []
    for finding in filter(can_be_baselined, _unwaived(findings, waivers)):
        if (own := _subjects([finding])) <= hidden:
            hidden.subtract(own)
            recorded.append(finding)
    if recorded or workspace.has_file(BASELINE):
        new.put(BASELINE, baseline_text([*recorded, *_about_broken_files(workspace, new, before)]))
        counts = Counter(finding.rule for finding in recorded)
        remarks += [Remark("baseline", f"{rule}: {counts[rule]}") for rule in sorted(counts)]
    return remarks


def _check_without_waivers(workspace: Workspace, files: Files, waivers: list[dict[str, str]]) -> Report:
    if not waivers:
        return check(workspace)
    settings = json.dumps(workspace.settings.plain | {"waivers": []}, default=str).encode()
    return check(workspace.revised(Edited(files, {SETTINGS: settings}), is_current=True))


def _unwaived(findings: Iterable[Diagnostic], waivers: list[dict[str, str]]) -> list[Diagnostic]:
    return list(filter(None, map(Waivers(waivers).unwaived, findings)))


def _subjects(findings: Iterable[Diagnostic]) -> Counter[Subject]:
    return Counter(
        (finding.rule, re.sub(r"\S*\.ya?ml\S*", "", finding.message), id)
        for finding in findings
        for id in finding.points or ("",)
    )


def _moved(
    waiver: dict[str, str], old: OldProject, new: Draft, shown: list[Diagnostic]
) -> dict[str, str] | None:
    """The waiver with its new `file`. None if that would match no file, or hide more than it did."""
    if "file" not in waiver:
        return waiver
    layout, pattern = old.layout, waiver["file"]
    folders = {
        layout.single_node: NATIVE.single_node,
        layout.multi_node: NATIVE.multi_node,
        layout.acceptance: NATIVE.acceptance,
        layout.fragments: NATIVE.fragments,
        layout.masters: NATIVE.masters,
    }
    if folder := next((folder for folder in folders if pattern.startswith(f"{folder}/")), None):
        pattern = folders[folder] + pattern.removeprefix(folder)
    moved = waiver | {"file": pattern}
    has_file = any(selects(pattern, file) for file in new.contents)
    return moved if has_file and _unwaived(shown, [moved]) == shown else None


def _rewrite_waivers(
    new: Draft, before: list[dict[str, str]], after: list[dict[str, str] | None]
) -> Iterator[Remark]:
    values: dict[KeyPath, Any] = {}
    for index, (waiver, moved) in enumerate(zip(before, after, strict=True)):
        if moved is None:
            yield Remark("waiver-gone", f"{waiver['rule']} in {waiver['file']}: {waiver['reason']}")
        elif moved != waiver:
            values["waivers", index, "file"] = moved["file"]
            yield Remark("waiver", f"{waiver['file']} -> {moved['file']}")
    if values:
        new.put(SETTINGS, rewritten(new.text(SETTINGS), {}, values))
    if None in after:
        settings = read(new.text(SETTINGS))
        listed = settings.entries["waivers"]
        kept = [item for item, moved in zip(listed.items, after, strict=True) if moved]
        new.put(SETTINGS, text_of(settings.put(("waivers",), listed.holding(kept))))


def _about_broken_files(workspace: Workspace, new: Draft, before: Report) -> Iterator[Diagnostic]:
    """The records that could not be judged, since their recipe has a fault and is copied as it is."""
    broken = {error.file for error in before.diagnostics if error.stops_job} & new.copied.keys()
    baseline = workspace.reader.load(BASELINE, "baseline")
    for record in baseline.root.read("findings") if baseline else ():
        if record["file"] in broken:
            yield Diagnostic(
                record["rule"], record["message"], "warning", record["file"], points=tuple(record["points"])
            )
