"""What an edit to a cluster, or to a plain project's own `srtslurm.yaml`, changes for a job.

Today's job is set on the old cluster and on the new one. So whatever differs comes from the cluster, and an
image bump is not shown a second time as a change of `containers`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..compile.job import Job
from ..compile.launch.edits import launch_edits
from ..compile.launch.site import site_of
from ..compile.launch.srtslurm import job_settings
from ..compile.workspace import Workspace
from ..files.read.files import whole_file
from ..model.cluster import Cluster
from ..model.diagnostics import CompileError, Diagnostic
from ..model.tree import KeyPath, Node, merge, put
from ..model.values import dotted
from .causes import Caused
from .changes import ValueChange, changes
from .edited_lines import BothSidesEdits, CausingLine

SITE = "srtslurm"
"""The first step of the path of a change to a job's `srtslurm.yaml`."""
SCRIPT = "submit"
"""The first step of the path of a change to what its `submit.sh` takes from the cluster."""

_ALIASES = ("model_paths", "containers")
_SQUASH = ("slurm", "squash")
_UNSTATED = "(unset)"
_STAND_INS = {
    "slurm": {"partition": _UNSTATED, "exclusive": False, "srt-slurm": {"network-interface": _UNSTATED}}
}
"""What `bind` insists on. A cluster that lacks these may still name checkpoints, images and mounts."""


class SiteComparison:
    """Compares each job's `srtslurm.yaml` and `submit.sh` between two revisions of the project at `root`."""

    def __init__(self, root: Path, old: Workspace, new: Workspace, edits: BothSidesEdits) -> None:
        self._root = root
        self._old = old
        self._new = new
        self._edits = edits
        self._cluster_edits: dict[str, list[ValueChange]] = {}
        self.failures: dict[str, list[Diagnostic]] = {}
        """By point, why its file could not be made although something that it is made from changed."""

    def changes(self, old: Job, new: Job) -> Iterator[Caused]:
        if new.row is None:
            yield from self._in_own_file(new)
            return
        if self._old.edition.number != self._new.edition.number:
            yield self._other_edition(new)
        earlier = {cluster.id: cluster for cluster in old.clusters}
        for cluster in new.clusters:
            if cluster.id in earlier:
                yield from self._on_cluster(new, earlier[cluster.id], cluster)
        gained = [cluster for cluster in new.clusters if cluster.id not in earlier]
        if gained and not (old.cluster or new.cluster):  # otherwise the point's `cluster` has changed
            yield self._gained(old, new, gained[0])

    def _other_edition(self, job: Job) -> Caused:
        """An edition launches a job in its own way, even where the bound recipe stays the same."""
        before, after = (job.point.fields.giving(side.edition.number) for side in (self._old, self._new))
        lines = self._old.settings.get("edition"), self._new.settings.get("edition")
        return ValueChange(("edition",), before, after), self._edits.between(*lines)

    def _gained(self, old: Job, new: Job, cluster: Cluster) -> Caused:
        """The runner label reaches a cluster that it did not, whose checkpoints and images may be others."""
        runner = new.point.fields["runner"]
        before, after = (runner.giving([reached.id for reached in job.clusters]) for job in (old, new))
        lines = [runner, self._new.clusters.runners.get("labels", runner.value), cluster.record.get("labels")]
        causes = [*map(self._edits.added.in_value, lines), *map(self._edits.nearest, cluster.sources)]
        return ValueChange(("clusters",), before, after), next(filter(None, causes), None)

    def _in_own_file(self, job: Job) -> Iterator[Caused]:
        path = self._new.srtslurm_path
        if path == self._old.srtslurm_path and not self._edits.by_file.of(path).is_edited:
            return
        try:
            before, after = _used_by(job, self._old), _used_by(job, self._new)
        except CompileError as error:
            self.failures[job.point.id] = error.diagnostics
            return
        for change in changes(before, after, (SITE,)):
            cause = self._edits.between(change.old, change.new) or self._edits.nearest(path)
            yield change, cause or (CausingLine.at(change.new) if change.new else None)

    def _on_cluster(self, job: Job, before: Cluster, after: Cluster) -> Iterator[Caused]:
        inputs = self._edited_inputs(before, after)
        if not inputs:
            return
        try:
            differences = self._differences(job, before, after)
            if before.record.get(*_SQUASH) or after.record.get(*_SQUASH):
                differences = self._differences(job, _all_staged(before), _all_staged(after)) | differences
        except CompileError as error:
            self.failures.setdefault(job.point.id, []).extend(error.diagnostics)
            return
        for change in differences.values():
            yield change, self._cause(change, inputs)

    def _differences(self, job: Job, before: Cluster, after: Cluster) -> dict[KeyPath, ValueChange]:
        old, new = self._from_cluster(job, before, self._old), self._from_cluster(job, after, self._new)
        return {change.full_path: change for change in changes(old, new)}

    def _edited_inputs(self, before: Cluster, after: Cluster) -> list[ValueChange]:
        """The edits to what a job's file is made from: the cluster and the runners' labels."""
        if after.id not in self._cluster_edits:
            old, new = self._old, self._new
            self._cluster_edits[after.id] = [
                *changes(before.record, after.record),
                *changes(old.clusters.runners.get("labels"), new.clusters.runners.get("labels")),
            ]
        return self._cluster_edits[after.id]

    def _from_cluster(self, job: Job, cluster: Cluster, workspace: Workspace) -> Node:
        """All that the job's folder would take from this cluster."""
        record = merge(cluster.record.giving(_STAND_INS), cluster.record)
        placed = replace(job, workspace=workspace, clusters=[replace(cluster, record=record)])
        settings = job_settings(placed, self._root)[0]
        stated = {key: node for key, node in settings.entries.items() if node.value != _UNSTATED}
        script = record.giving(self._in_script(placed))
        return record.holding({SITE: settings.holding(stated)} | ({SCRIPT: script} if script.entries else {}))

    def _in_script(self, job: Job) -> dict[str, dict[str, str]]:
        """The cluster's variables that `submit.sh` exports, and the recipe's keys that it sets or unsets."""
        assert job.row is not None
        site, own_variables = site_of(job, job.row, self._root), job.row.environment()
        exported = site.variables("env") | site.variables("slurm", "srt-slurm", "env")
        parts = {"env": {name: value for name, value in exported.items() if name not in own_variables}}
        for path, value in launch_edits(site, exported | own_variables, job.point.id).changes.items():
            option, text = ("unset", "") if value is None else ("set", str(value))
            parts.setdefault(option, {})[dotted(path)] = text
        return {name: part for name, part in parts.items() if part}

    def _cause(self, change: ValueChange, inputs: list[ValueChange]) -> CausingLine | None:
        for edit in sorted(inputs, key=lambda edit: _likeness(edit, change), reverse=True):
            if cause := self._edits.between(edit.old, edit.new):
                return cause
        return None


def _all_staged(cluster: Cluster) -> Cluster:
    """Some jobs use a staged image only if its file exists, and review seldom runs where the files are."""
    squash = cluster.record.get(*_SQUASH)
    if squash is None:
        return cluster
    imports = squash.giving({"single-node-import": True, "multi-node-import": True})
    return replace(cluster, record=put(cluster.record, _SQUASH, merge(squash, imports)))


def _used_by(job: Job, workspace: Workspace) -> Node:
    """A plain project's `srtslurm.yaml`, without the aliases that the job does not use."""
    settings = workspace.srtslurm or whole_file(workspace.srtslurm_path).giving({})
    entries = dict(settings.entries)
    texts = {node.value for _, node in job.loaded.walk() if type(node.value) is str}
    for name in entries.keys() & _ALIASES:
        used = {alias: node for alias, node in entries[name].entries.items() if alias in texts}
        entries[name] = entries[name].holding(used)
    return settings.holding({key: node for key, node in entries.items() if node.value != {}})


def _likeness(edit: ValueChange, change: ValueChange) -> tuple[int, int]:
    """How much of an edit's text reappears in a changed setting: first its values, then its key's words."""
    shared = 0
    for edited, setting in ((edit.old, change.old), (edit.new, change.new)):
        if edited and setting:
            outcome = f"{change.path[-1]} {setting.plain}"
            texts = [*map(str, edit.path[-1:]), str(edited.plain)]
            shared += sum(len(text) for text in texts if text in outcome)
    return shared, len(_words(edit.path) & _words(change.path[1:]))


def _words(path: KeyPath) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", " ".join(map(str, path)).lower()))
