"""Cluster files from `runners.yaml`, with the power rules that the old recipes imply."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from ...compile.bind.ownership import ENV
from ...compile.load.clusters import PREFIX
from ...files.read.files import whole_file
from ...files.read.layout import CLUSTERS
from ...files.write.writer import text_of
from ...files.write.written import Written, as_written, fresh
from ...model.diagnostics import failure, raise_errors
from ...model.tree import Node, drop
from ...model.values import as_bool
from ..cluster_file import EXPORTER_PORT
from .findings import Remark, where
from .old import OldEntry, OldProject, OldRow
from .recipes import plain_text

_ID = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,200}")
_SWITCHES = {"agentx": "ENABLE_AGENTX_POWER", "require": "REQUIRE_POWER"}
_JOB_FACTS = (("slurm", "partition"), ("slurm", "exclusive"), ("slurm", "srt-slurm", "network-interface"))


class ClusterFiles:
    """The records of the new project's clusters, and what has to be said about them."""

    def __init__(self, old: OldProject, entries: list[OldEntry]) -> None:
        self._old = old
        self._runners = _read_runners(old)
        self._labels: dict[str, list[str]] = self._runners.read("labels", default={})
        self._homes = {
            name: label.removeprefix(PREFIX)
            for label, names in self._labels.items()
            for name in (names if label.startswith(PREFIX) else ())
        }
        self._own = {PurePosixPath(path).stem: path for path in old.files.names(CLUSTERS)}
        self.findings: list[Remark] = []
        ids = self._ids()
        self._adopt_labels(ids)
        self._records = {id: self._record(id) for id in ids}
        self._changed = set(self._records) if self._runners.entries else set()
        self._assumed: set[str] = set()
        self.runners: dict[str, str] = {}
        """The label of each entry that cannot keep its own."""
        for entry in (entry for entry in entries if entry.whole):
            self._place(entry)
            if len(reached := self._reach(entry)) == 1:
                self._learn(reached[0], entry)
        self.findings += self._label_findings(entries)
        self.findings += self._missing_facts({id for entry in entries for id in self._reach(entry)})

    def files(self) -> dict[str, str]:
        return {
            f"{CLUSTERS}/{id}.yaml": text_of(record)
            if id in self._changed
            else plain_text(self._own_root(id))
            for id, record in self._records.items()
            if record.get("gpus-per-node")
        }

    def _ids(self) -> list[str]:
        named = {**self._runners.entries_at("hardware"), **self._runners.entries_at("labels")}
        nodes = {str(key).removeprefix(PREFIX): node for key, node in named.items() if _is_cluster(key)}
        nodes |= self._runners.entries_at("clusters")
        for id, node in nodes.items():
            if not _ID.fullmatch(id):
                raise failure("cluster", f"{id} cannot be the name of a cluster's file", node, key=True)
        return sorted({*nodes, *self._own})

    def _adopt_labels(self, ids: list[str]) -> None:
        """A label with no runner in a cluster would be lost. Its runners' names may say where they are."""
        for label, node in self._runners.entries_at("labels").items():
            names = [] if self._label_homes(label) else node.plain
            homes = {name: id for name in names if (id := _named_for(name, ids))}
            self._homes |= homes
            for id in dict.fromkeys(homes.values()):
                runners = ", ".join(name for name in homes if homes[name] == id)
                text = f"{label}: {runners} -> {CLUSTERS}/{id}.yaml"
                self.findings.append(Remark("assumed-runners", text, where(node)))

    def _own_root(self, id: str) -> Node:
        document = self._old.reader.mapping(self._own[id], "cluster")
        if document is None:
            raise failure("file", f"cannot read {self._own[id]}: it is not a file")
        return document.root

    def _record(self, id: str) -> Written:
        """One cluster's file: its record in `runners.yaml`, under the project's own file for it, if any."""
        runners = self._runners
        labels = [
            label
            for label, names in self._labels.items()
            if not _is_cluster(label) and any(self._homes.get(name) == id for name in names)
        ]
        sizes = [PREFIX + id, *(label for label in labels if self._label_homes(label) == {id})]
        paths = [("clusters", id), *(("hardware", label) for label in sizes)]
        source = next((path for path in paths if runners.get(*path)), None)
        stated = as_written(runners).get(*source) if source else None
        record = replace(stated or Written({}), opener="", anchor="")
        if source and source[0] == "hardware":
            raise_errors(self._old.workspace.checker.check("cluster", runners.nearest(*source)))
        own = as_written(self._own_root(id)) if id in self._own else Written({})
        record = _overlaid(record, own)
        if labels := list(dict.fromkeys([*labels, *map(str, _items(record, "labels"))])):
            record = record.put(("labels",), fresh(labels, flow=True))
        adopted = (name for name, home in self._homes.items() if home == id)
        if names := list(dict.fromkeys([*self._labels.get(PREFIX + id, ()), *adopted])):
            record = record.put(("runners",), fresh(names))
        return record

    def _label_homes(self, label: str) -> set[str]:
        """The clusters that hold the runners of a label."""
        return {self._homes[name] for name in self._labels.get(label, ()) if name in self._homes}

    def _reach(self, entry: OldEntry) -> list[str]:
        """The ids of the clusters that an entry's runner label reaches in the new project."""
        label = self.runners.get(entry.key) or entry.node.read("runner")
        return [
            id for id, record in self._records.items() if label in (PREFIX + id, *_items(record, "labels"))
        ]

    def _place(self, entry: OldEntry) -> None:
        """Keep an entry's label, and give AgentX and power what they need: one cluster, or `cluster:`."""
        label = entry.node.read("runner")
        if type(label) is not str:
            return
        reached = self._reach(entry)
        homes = [home for name in self._labels.get(label, ()) if (home := self._homes.get(name)) in reached]
        id = next(iter(homes + reached), label.removeprefix(PREFIX))
        if (entry.needs_cluster or label in self._labels) and not reached and _ID.fullmatch(id):
            self._assume(id, label, entry)
        if (entry.agentic and not _is_cluster(label)) or (entry.needs_cluster and len(reached) > 1):
            self.runners[entry.key] = PREFIX + id

    def _assume(self, id: str, label: str, entry: OldEntry) -> None:
        """Take a label that reaches no cluster for the name of one."""
        hardware = self._runners.get("hardware", label)
        record = self._records.get(id) or fresh(hardware.plain if hardware and hardware.is_map else {})
        self._assumed.add(id)
        if not _is_cluster(label):
            record = record.put(("labels",), fresh([*_items(record, "labels"), label], flow=True))
        if names := [name for name in self._labels.get(label, ()) if name not in self._homes]:
            record = record.put(("runners",), fresh([*_items(record, "runners"), *names]))
            self._homes |= dict.fromkeys(names, id)
        self._records[id] = record
        self._changed.add(id)
        text = f"{self._state(label)}; {CLUSTERS}/{id}.yaml now has it"
        self.findings.append(Remark("assumed-cluster", text, key=entry.key))

    def _state(self, label: str) -> str:
        return f"{label} is in no cluster" if label in self._labels else f"{label} is not a label"

    def _learn(self, id: str, entry: OldEntry) -> None:
        """Take from an entry's recipes the node size, if nothing else gives it, and the power rules."""
        for row in entry.rows if entry.multinode or id in self._assumed else ():
            view = row.original.view
            size = view.tree.get("resources", "gpus_per_node")
            if size is None and (entry.needs_cluster or id in self._assumed):  # srtctl's default ran
                size = view.tree.nearest("resources").giving(view.gpus_per_node)
            if size and self._fill(id, ("gpus-per-node",), size):
                self.findings.append(Remark("node-size", f"{id}: {size.plain}", where(size)))
            if entry.multinode and row.original.measures_power:
                self._allow_power(id, entry, row)
                if port := view.tree.get("telemetry", "dcgm_exporter", "port"):
                    self._fill(id, EXPORTER_PORT, port, _remarks(row.original.recipe.root, port))

    def _fill(self, id: str, path: tuple[str, ...], node: Node, remarks: tuple[str, ...] = ()) -> bool:
        """Put a positive integer in a cluster's record unless the key is set, and say whether it did."""
        if self._records[id].get(*path) or type(node.value) is not int or node.value < 1:
            return False
        self._records[id] = self._records[id].put(path, Written(node.value, above=remarks))
        self._changed.add(id)
        return True

    def _allow_power(self, id: str, entry: OldEntry, row: OldRow) -> None:
        """Add a rule to the cluster's lanes that lets this row measure power, as its old recipe did."""
        when = {key: [str(entry.node.read(key))] for key in ("model-prefix", "precision", "framework")}
        rule: dict[str, Any] = {"when": when | {"agentic": row.row.agentic}}
        if row.row.agentic:
            env = row.original.view.tree.entries_at(*ENV)
            rule |= {key: True for key, name in _SWITCHES.items() if name in env and as_bool(env[name].value)}
            self.findings.append(Remark("power-switches", f"{CLUSTERS}/{id}.yaml", key=entry.key))
        lanes = self._records[id].get("lanes") or fresh([])
        lanes = lanes.holding([_with_rule(lane, rule) for lane in lanes.items or [Written({})]])
        self._records[id] = self._records[id].put(("lanes",), lanes)
        self._changed.add(id)

    def _label_findings(self, entries: Iterable[OldEntry]) -> Iterator[Remark]:
        for entry in entries:
            label = str(entry.node.read("runner"))
            if not self._reach(entry):
                is_near = label in self._records and label not in self._labels
                near = f", but {PREFIX}{label} is" if is_near else ""
                yield Remark("label", self._state(label) + near, key=entry.key)
        for label, node in self._runners.entries_at("labels").items():
            if strays := [name for name in node.plain if name not in self._homes]:
                yield Remark("runner", f"{label}: {', '.join(strays)}", where(node))
            if label.startswith("partition:"):
                yield Remark("partition-label", label, where(node))

    def _missing_facts(self, used: set[str]) -> Iterator[Remark]:
        files: dict[str, list[str]] = {}
        for id, record in self._records.items():
            lacking = [".".join(path) for path in (*_JOB_FACTS, ("models",)) if not record.get(*path)]
            if not record.get("gpus-per-node"):
                yield Remark("no-file", id)
            elif lacking and id in used:
                files.setdefault(", ".join(lacking), []).append(f"{CLUSTERS}/{id}.yaml")
        yield from (Remark("facts", f"{', '.join(files[facts])}: {facts}") for facts in files)


def _read_runners(old: OldProject) -> Node:
    document = old.reader.mapping(old.layout.runners, "cluster") if old.layout.runners else None
    if document is None:
        return whole_file("").giving({})
    raise_errors(old.workspace.checker.check("runners", drop(document.root, ["hardware"])))
    return document.root


def _remarks(root: Node, node: Node) -> tuple[str, ...]:
    """What a file's comments say of one of its values."""
    values = (as_written(root).get(*path) for path, part in root.walk() if where(part) == where(node))
    return next((value.remarks for value in values if value and value.plain == node.plain), ())


def _named_for(runner: str, ids: Iterable[str]) -> str | None:
    """The cluster that a runner's name begins with, as `lab-slurm_7` does with `lab`."""
    return max((id for id in ids if runner.startswith((f"{id}-", f"{id}_"))), key=len, default=None)


def _is_cluster(label: Any) -> bool:
    return str(label).startswith(PREFIX)


def _items(record: Written, key: str) -> list[Any]:
    return [item.plain for item in record.entries.get(key, Written(None)).items]


def _overlaid(lower: Written, upper: Written) -> Written:
    for path, leaf in upper.leaves():
        lower = lower.put(path, leaf) if leaf.value != {} or not lower.get(*path) else lower
    return replace(lower, above=(*lower.remarks, *upper.above), beside="", below=upper.below)


def _with_rule(lane: Written, rule: dict[str, Any]) -> Written:
    rules = lane.get("power") or fresh([])
    if rule["when"] in (known.entries["when"].plain for known in rules.items if known.get("when")):
        return lane
    return lane.put(("power",), rules.holding([*rules.items, fresh(rule, flow=True)]))
