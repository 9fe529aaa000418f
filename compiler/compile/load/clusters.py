"""Cluster files and `runners.yaml`: from a runner label to the clusters that it reaches."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from pathlib import PurePosixPath
from typing import NamedTuple

from ...files.read.allowances import Allowances, unadmitted
from ...files.read.files import Reader, whole_file
from ...files.read.layout import CLUSTERS
from ...files.read.misfits import Misfit
from ...files.read.schema import SchemaChecker
from ...files.read.settings import load_settings
from ...model.cluster import Cluster
from ...model.diagnostics import CompileError, Diagnostic, failure, fault, raise_errors, see
from ...model.memo import Memo
from ...model.tree import Node, drop, merge

PREFIX = "cluster:"


class _Runners(NamedTuple):
    tree: Node
    """`runners.yaml` without the labels and records that have the wrong shape."""
    faults: dict[str, list[Diagnostic]]
    """The faults, by the label whose rows they stop. A fault in a record stops its `cluster:` label."""


class Clusters:
    """Reads a cluster only when something asks for it."""

    def __init__(self, reader: Reader, checker: SchemaChecker, runners_file: str | None) -> None:
        self._reader = reader
        self._checker = checker
        self._runners_file = runners_file
        self._runners: Memo[None, _Runners] = Memo()
        self._clusters: Memo[str, Cluster] = Memo()
        self._reach: Memo[str, list[Cluster]] = Memo()

    @cached_property
    def _files(self) -> dict[str, str]:
        return {PurePosixPath(path).stem: path for path in self._reader.files.names(CLUSTERS)}

    @property
    def files(self) -> list[str]:
        """Every file that describes a cluster."""
        own_files = list(self._files.values())
        return [self._runners_file, *own_files] if self._runners_file else own_files

    @property
    def runners(self) -> Node:
        """`runners.yaml`, or an empty mapping in a project without one."""
        return self._runners.get(None, self._read_runners).tree

    @property
    def label_faults(self) -> dict[str, list[Diagnostic]]:
        """The faults of `runners.yaml` that stop only the rows of one label."""
        return self._runners.get(None, self._read_runners).faults

    @property
    def ids(self) -> list[str]:
        return sorted({*self.runners.entries_at("clusters"), *self._files})

    @property
    def labels(self) -> list[str]:
        own = [label for id in self.ids for label in self[id].record.read("labels", default=())]
        return sorted({*self.runners.entries_at("labels"), *own, *(PREFIX + id for id in self.ids)})

    def __getitem__(self, id: str) -> Cluster:
        return self._clusters.get(id, lambda: self._read_cluster(id))

    def reach(self, label: str) -> list[Cluster]:
        """The clusters that a runner label can land on."""
        return self._reach.get(label, lambda: self._find(label))

    def of_runner(self, name: str) -> Cluster | None:
        """The cluster that lists a runner. A broken file of another cluster does not stop a job."""
        homes = _clusters_by_runner(self.runners)
        if name in homes:
            return self[homes[name][0]]
        broken = {}
        for id, file in self._files.items():
            try:
                if name in self[id].record.read("runners", default=()):
                    return self[id]
            except CompileError as error:
                broken[file] = error
        for file, failed in broken.items():  # the runner may be in one of these; `text` raises if unreadable
            if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", self._reader.text(file).text):
                raise failed
        return None

    def partition(self, cluster: Cluster, label: str | None, runner: str | None) -> str | None:
        """The partition of the runner, else of the label's first runner, else the cluster's own."""
        labels = self.runners.read("labels", default={})
        runner = runner or next(iter(labels.get(label, ())), None)
        for name in cluster.record.read("slurm", "partitions", default=()):
            if runner in labels.get(f"partition:{name}", ()):
                return str(name)
        own: str | None = cluster.record.read("slurm", "partition")
        return own

    def _find(self, label: str) -> list[Cluster]:
        raise_errors(self.label_faults.get(label, []))
        if label.startswith(PREFIX):
            return [self[id] for id in self.ids if PREFIX + id == label]
        if names := self.runners.read("labels", label):
            homes = _clusters_by_runner(self.runners)
            return [self[id] for id in sorted({homes[name][0] for name in names})]
        return [self[id] for id in self.ids if self._may_have(id, label)]

    def _may_have(self, id: str, label: str) -> bool:
        """Whether a cluster's `labels` has this label, or is too malformed to tell.

        The rest of the record is not checked, so that a fault in one cluster does not stop the others' rows.
        """
        record, _ = self._record(id)
        labels = record.get("labels")
        return labels is not None and (not labels.is_list or label in labels.plain)

    def _read_runners(self) -> _Runners:
        """Read `runners.yaml`. A malformed label or record is dropped, and stops only its own rows."""
        if self._runners_file is None:
            return _Runners(whole_file("").giving({}), {})
        document = self._reader.mapping(self._runners_file, "cluster")
        if document is None:
            raise failure("file", f"the runner config {self._runners_file} does not exist")
        tree, misfits = document.root, self._checker.misfits("runners", document.root)
        schema_faults = self._unadmitted(misfits)
        faults: dict[str, list[Diagnostic]] = defaultdict(list)
        for misfit in misfits:
            if not self._unadmitted([misfit]):
                continue
            if len(misfit.path) < 2:  # the file as a whole has the wrong shape
                raise CompileError(schema_faults)
            section, name = misfit.path[:2]
            tree = drop(tree, (section, name))
            faults[str(name) if section == "labels" else f"{PREFIX}{name}"] = schema_faults
        # A disagreement may only follow from a part that was dropped above, so schema faults take its place.
        for label, diagnostic in _runner_faults(tree):
            faults[label] = schema_faults or [*faults[label], diagnostic]
        return _Runners(tree, dict(faults))

    def _unadmitted(self, misfits: list[Misfit]) -> list[Diagnostic]:
        """The faults of the misfits that the settings do not admit."""
        if not misfits:
            return []
        return unadmitted(misfits, Allowances.of(load_settings(self._reader, self._checker)))

    def _file(self, id: str) -> str:
        return self._files.get(id, f"{CLUSTERS}/{id}.yaml")

    def _record(self, id: str) -> tuple[Node, tuple[str, ...]]:
        """The cluster's own file merged over its record in `runners.yaml`, and the files that gave it."""
        file = self._file(id)
        own = self._reader.mapping(file, "cluster") if id in self._files else None
        parts = [part for part in (self.runners.get("clusters", id), own.root if own else None) if part]
        if not parts:
            raise failure("file", f"cannot read {file}: it is not a file", whole_file(file))
        return reduce(merge, parts), tuple(part.source.file for part in parts)

    def _read_cluster(self, id: str) -> Cluster:
        raise_errors(self.label_faults.get(PREFIX + id, []))
        record, sources = self._record(id)
        raise_errors(self._unadmitted(self._checker.misfits("cluster", record)) or _record_faults(record))
        return Cluster(id, record, self._file(id), sources)


def _clusters_by_runner(runners: Node) -> dict[str, list[str]]:
    """Each runner's clusters; there should be one."""
    homes: dict[str, list[str]] = {}
    for label, names in runners.read("labels", default={}).items():
        if label.startswith(PREFIX):
            for name in dict.fromkeys(names):
                homes.setdefault(name, []).append(label.removeprefix(PREFIX))
    return homes


def _runner_faults(runners: Node) -> Iterator[tuple[str, Diagnostic]]:
    """Where labels and records disagree, each with the label that it stops."""
    labels, records, homes = (
        runners.entries_at("labels"),
        runners.entries_at("clusters"),
        _clusters_by_runner(runners),
    )
    for id, record in records.items():
        if PREFIX + id not in labels:
            yield PREFIX + id, fault("cluster", f"cluster {id} has no {PREFIX}{id} label", record)
        partitions = [f"partition:{name.plain}" for name in record.items_at("slurm", "partitions")]
        if not partitions:
            continue
        for name in runners.items_at("labels", PREFIX + id):
            if sum(name.value in runners.read("labels", label, default=()) for label in partitions) != 1:
                message = f"runner {name.value} must be in exactly one of the labels {', '.join(partitions)}"
                yield PREFIX + id, fault("cluster", message, name)
    for label, names in labels.items():
        if label.startswith(PREFIX) and label.removeprefix(PREFIX) not in records:
            yield label, fault("cluster", f"the label {label} has no record under clusters", names)
        for name in names.items:
            if (count := len(homes.get(name.value, ()))) != 1:
                message = f"runner {name.value} is in {count} {PREFIX} labels, not in one"
                yield label, fault("cluster", message, name)


def _record_faults(record: Node) -> Iterator[Diagnostic]:
    per_task, per_gpu = record.get("slurm", "cpus-per-task"), record.get("slurm", "cpus-per-gpu")
    if per_task and per_gpu:
        message = "set cpus-per-task or cpus-per-gpu, not both"
        yield fault("cluster", message, per_gpu, key=True, related=[see("other", per_task)])
    partition, partitions = record.get("slurm", "partition"), record.read("slurm", "partitions")
    if partition and partitions and partition.value not in partitions:
        yield fault("cluster", f"partition {partition.value} is not among partitions", partition)
