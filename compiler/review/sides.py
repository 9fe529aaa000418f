"""One side of a comparison: a compiled project, or a folder that `generate` wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..compile.build import Progress, build_jobs, source_of
from ..compile.job import Job
from ..compile.output import MANIFEST, not_generated, read_manifest
from ..compile.source import Build
from ..compile.workspace import Workspace
from ..files.read.files import Folder, Reader, whole_file
from ..model.diagnostics import Diagnostic, collecting, errors_in, failure
from ..model.globs import keys_matching
from ..model.point import AGENTIC, FIXED, key_of
from ..model.tree import KeyPath, Node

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
    def name(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def is_plain(self) -> bool:
        """Whether it is a job of a plain project. Every row has a runner."""
        return self.matrix.get("runner") is None

    @property
    def matrix(self) -> Node:
        return self.about[MATRIX]

    @property
    def curve(self) -> tuple[str, str]:
        """What it shares with the points that differ from it only in concurrency."""
        return self.key, self.name if self.is_plain else re.sub(r"-c[0-9][0-9a-z]*(-.*)?$", "", self.name)

    @property
    def scenario(self) -> str:
        return AGENTIC if self.matrix.get("scenario-type") else FIXED

    def value(self, path: KeyPath) -> Node | None:
        return self.recipe.get(*path) or self.about.get(*path)


@dataclass
class Side:
    versions: dict[str, Version] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    failed_ids: set[str] = field(default_factory=set)
    """The points that did not compile."""
    failed_keys: set[str] = field(default_factory=set)
    """The config keys with a fault that may hide some of their points."""
    read_keys: set[str] | None = None
    """If a master could not be read, the config keys of the others."""
    workspace: Workspace | None = None
    fingerprints: dict[str, Any] = field(default_factory=dict)
    """What a folder's manifest records."""
    unselected: int = 0
    """How many of a folder's points the selection left out."""

    @property
    def errors(self) -> list[Diagnostic]:
        return errors_in(self.diagnostics)

    def may_have(self, id: str) -> bool:
        """Whether a point's absence may be due to a fault."""
        if self.read_keys is not None and key_of(id) not in self.read_keys:
            return True
        return id in self.failed_ids or key_of(id) in self.failed_keys


def compiled_side(workspace: Workspace, patterns: Sequence[str], progress: Progress = iter) -> Side:
    return side_of(workspace, build_jobs(workspace, patterns, progress))


def side_of(workspace: Workspace, build: Build) -> Side:
    versions = {job.point.id: version_of(job) for job in build.jobs}
    side = Side(versions, build.diagnostics, workspace=workspace)
    if not build.failed:
        return side
    unfinished = build.unfinished
    side.failed_ids, side.failed_keys = set(unfinished.ids), set(unfinished.unlisted_keys)
    if unfinished.may_hide_keys:
        side.read_keys = set(source_of(workspace).keys())
    return side


def excuse_unmatched(old: Side, new: Side) -> None:
    """A selected key may be one that the change adds or removes, so it need match on one side only."""
    on_both = {fault.subject for fault in old.diagnostics if fault.rule == "config-key"}
    old.diagnostics = [fault for fault in old.diagnostics if fault.rule != "config-key"]
    new.diagnostics = [
        fault for fault in new.diagnostics if fault.rule != "config-key" or fault.subject in on_both
    ]


def is_label(path: KeyPath) -> bool:
    """Whether a path leads to what the manifest says of a job, and not into its recipe."""
    return path[0] in (MATRIX, "variant", "cluster")


def version_of(job: Job) -> Version:
    fields = job.point.fields
    about = {
        MATRIX: fields,
        "variant": fields["srt-recipe"].giving(job.composition.variant.name),
        "cluster": fields.nearest("runner").giving(job.cluster and job.cluster.id),
    }
    return Version(job.point.id, job.tree, fields.holding(about), job)


def folder_side(folder: Path, patterns: Sequence[str], sibling: Reader | None = None) -> tuple[Side, Reader]:
    manifest = read_manifest(folder)
    if manifest is None or not all(isinstance(record.get(MATRIX), dict) for record in manifest.records):
        raise not_generated(folder)
    side, reader = Side(), Reader(Folder(folder), sibling)
    keys = keys_matching(patterns, {key_of(record["id"]) for record in manifest.records})
    for record in manifest.records:
        id = record["id"]
        if key_of(id) not in keys:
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
            side.failed_ids.add(id)
    return side, reader
