"""One side of a comparison: a compiled project, or a folder that `generate` wrote."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..compile import Progress, build_jobs
from ..diagnostics import CompileError, Diagnostic, collecting, errors_in, failure
from ..emit.folder import MANIFEST, not_generated, read_manifest
from ..job import Job
from ..load.files import Folder, Reader, whole_file
from ..load.master_rules import has_own_launcher, rows
from ..load.masters import selects
from ..model.point import AGENTIC, FIXED, key_of
from ..model.tree import Node, Source
from ..resolve.expand import count
from ..workspace import Workspace

MATRIX = "matrix"


@dataclass(frozen=True, eq=False)
class Version:
    """One point on one side."""

    id: str
    recipe: Node
    about: Node
    """What the manifest says of it: `matrix`, `variant` and `cluster`."""
    job: Job | None = None

    @property
    def key(self) -> str:
        return key_of(self.id)

    @property
    def matrix(self) -> Node:
        return self.about[MATRIX]

    @property
    def curve(self) -> tuple[str, str]:
        """What it shares with the points that differ from it only in concurrency."""
        return self.key, re.sub(r"-c[0-9][0-9a-z]*(-.*)?$", "", self.id.partition("/")[2])

    @property
    def scenario(self) -> str:
        return AGENTIC if self.matrix.get("scenario-type") else FIXED


@dataclass
class Side:
    versions: dict[str, Version] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    unknown: set[str] = field(default_factory=set)
    """Ids and config keys that did not compile; `*` if a master could not be read."""
    workspace: Workspace | None = None
    fingerprints: dict[str, Any] = field(default_factory=dict)
    """What a folder's manifest records."""
    unselected: int = 0
    """How many of a folder's points the selection left out."""
    _sources: dict[str, Source] = field(default_factory=dict)
    _line_counts: dict[str, Counter[str]] = field(default_factory=dict)

    @property
    def errors(self) -> list[Diagnostic]:
        return errors_in(self.diagnostics)

    def source(self, file: str) -> Source:
        """A file of this side; empty if it has none that can be read."""
        if file not in self._sources:
            self._sources[file] = Source(file)
            with suppress(CompileError):
                if self.workspace:
                    self._sources[file] = self.workspace.reader.text(file)
        return self._sources[file]

    def line_counts(self, file: str) -> Counter[str]:
        if file not in self._line_counts:
            self._line_counts[file] = Counter(line.strip() for line in self.source(file).lines)
        return self._line_counts[file]

    def may_have(self, id: str) -> bool:
        """Whether a point's absence may be due to a fault."""
        if "*" in self.unknown and self.workspace and key_of(id) not in self.workspace.masters.entries:
            return True
        return id in self.unknown or key_of(id) in self.unknown


def compiled_side(workspace: Workspace, patterns: Sequence[str], progress: Progress = iter) -> Side:
    try:
        masters = workspace.masters
    except CompileError:  # the project did not exist yet
        return Side()
    build = build_jobs(workspace, patterns, progress)
    side = Side(
        {each.point.id: _version(each) for each in build.jobs}, build.diagnostics, workspace=workspace
    )
    if build.failed:
        side.unknown = {point.id for point in build.points} - side.versions.keys()
        expanded = Counter(point.config_key for point in build.points)
        for key, entry in masters.entries.items():
            if masters.faults(key) or (
                not has_own_launcher(entry) and expanded[key] < sum(map(count, rows(entry)))
            ):
                side.unknown.add(key)
        if errors_in(masters.diagnostics):
            side.unknown.add("*")
    return side


def excuse_unmatched(old: Side, new: Side) -> None:
    """A selected key may be one that the change adds or removes, so it need match on one side only."""
    on_both = (
        [each.message for each in old.diagnostics if each.rule == "config-key"] if old.workspace else None
    )
    old.diagnostics = [each for each in old.diagnostics if each.rule != "config-key"]
    if on_both is not None:
        new.diagnostics = [
            each for each in new.diagnostics if each.rule != "config-key" or each.message in on_both
        ]


def _version(job: Job) -> Version:
    fields = job.point.fields
    about = {
        MATRIX: fields,
        "variant": fields["srt-recipe"].giving(job.composition.variant.name),
        "cluster": fields["runner"].giving(job.cluster and job.cluster.id),
    }
    return Version(job.point.id, job.tree, fields.holding(about), job)


def folder_side(folder: Path, patterns: Sequence[str], sibling: Reader | None = None) -> tuple[Side, Reader]:
    records = read_manifest(folder)
    if records is None or not all(isinstance(record.get(MATRIX), dict) for record in records):
        raise not_generated(folder)
    side, reader = Side(), Reader(Folder(folder), sibling)
    for record in records:
        id = record["id"]
        if patterns and not any(selects(pattern, key_of(id)) for pattern in patterns):
            side.unselected += 1
            continue
        with collecting(side.diagnostics):
            document = reader.mapping(record["file"], "generated")
            if document is None:
                raise failure("output", f"{folder / record['file']} is in the manifest, but does not exist")
            about = whole_file(MANIFEST).giving(
                {key: record.get(key) for key in (MATRIX, "variant", "cluster")}
            )
            side.versions[id] = Version(id, document.root, about)
            side.fingerprints[id] = record.get("fingerprint")
        if id not in side.versions:
            side.unknown.add(id)
    return side, reader
