"""Putting a change's own findings first, because GitHub shows only ten annotations of each level."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..compile.workspace import Workspace
from ..files.git.revision import files_at
from ..files.read.files import Folder, Reader
from ..model.diagnostics import CompileError, Diagnostic
from ..review.line_edits import LineEdits
from .run import check

_NEW, _ON_EDITED_LINE, _IN_EDITED_FILE, _OLD = range(4)


def own_first(
    findings: Sequence[Diagnostic], root: Path, base: str | None, environ: Mapping[str, str]
) -> list[Diagnostic]:
    """The findings that `base` lacks, then those on edited lines and in edited files, then the rest.

    Without `base`, it is the pull request's. Outside a pull request, the order stays.
    """
    if base is not None:
        return _ranked(findings, root, base)
    if len(findings) > 1 and (branch := environ.get("GITHUB_BASE_REF")):
        with suppress(CompileError):  # a shallow clone lacks the base, and no finding is lost for that
            return _ranked(findings, root, f"origin/{branch}...")
    return list(findings)


def _ranked(findings: Sequence[Diagnostic], root: Path, base: str) -> list[Diagnostic]:
    today = Folder(root)
    with files_at(root, base, today) as files:
        points_before: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        with suppress(CompileError):  # the base has no project, so all is new
            for finding in check(Workspace(files)).diagnostics:
                points_before[finding.rule, finding.file, finding.message].update(finding.points)
        edits = LineEdits(Reader(files), Reader(today))

        def rank(finding: Diagnostic) -> int:
            before = points_before.get((finding.rule, finding.file, finding.message))
            if before is None or not before.issuperset(finding.points):
                return _NEW
            places = [(place.file, place.line) for place in finding.related]
            if any(line in edits.of(file).added for file, line in [(finding.file, finding.line), *places]):
                return _ON_EDITED_LINE
            return _IN_EDITED_FILE if edits.of(finding.file).is_edited else _OLD

        return sorted(findings, key=rank)
