"""Choosing each row's entry, and writing the rows into the masters without touching what is there."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...catalog.checkpoints.gpus import known_gpu
from ...compile.load.clusters import PREFIX
from ...compile.load.master_rules import is_on, rows
from ...compile.resolve.names import safe_name
from ...compile.workspace import Workspace
from ...files.read.layout import NATIVE
from ...files.write.written import Written, fresh
from ...model.diagnostics import failure, raise_errors, see
from ...model.image import same_image
from ...model.point import AGENTIC
from ...model.tree import KeyPath, Node
from ...model.values import as_int, as_text, digest, grouped
from ..change import Change
from ..starter import DEMO_MASTER, is_demo
from .derive import TRANSFER, NewRow
from .sources import RULE

_SPACE = "search-space"
_SWITCHES = ("multinode", "disagg")
_SCENARIO_FIELDS = ("isl", "osl", "dram-utilization")
Load = tuple[str, str, tuple[int, ...]]
"""What tells a job from the others of its entry: its recipe, its scenario and its concurrencies."""


@dataclass
class Target:
    """An entry that gains rows."""

    key: str
    fields: dict[str, Any]
    """All but its scenarios."""
    master: str
    present: Node | None = None
    loads: set[Load] = field(default_factory=set)
    new_rows: list[tuple[NewRow, dict[str, Any]]] = field(default_factory=list)


class Targets:
    def __init__(self, workspace: Workspace, config_key: str | None) -> None:
        self._chosen_master = next(iter(workspace.master_paths), None)
        self._workspace = workspace.with_every_master()
        self._masters = self._workspace.masters
        self._config_key = config_key
        self._master_of_runner = {
            str(entry.read("runner")): entry.source.file
            for entry in self._masters.entries.values()
            if entry.source.file != DEMO_MASTER
        }
        self._alike: dict[tuple[str, bool, str], dict[str, None]] = defaultdict(dict)
        """The project's keys, by the model, the kind of scenario and the speculation of a row of theirs."""
        for key, entry in self._masters.entries.items():
            for row in rows(entry) if not is_demo(key, entry) else ():
                speculation = str(row.node.read("spec-decoding", default="none"))
                self._alike[str(entry.read("model")), row.agentic, speculation][key] = None
        self._chosen: dict[str, Target] = {}
        self.by_key: dict[str, Target] = {}

    def target(self, row: NewRow) -> Target:
        """The entry that `--config-key` names, or else one with rows like this, or else a new one."""
        likeness = (row.entry["model"], row.scenario_type == AGENTIC, row.fields.get("spec-decoding", "none"))
        question = repr((row.entry, likeness, _gpu(row)))
        if question not in self._chosen:
            alike = [key for key in self._alike.get(likeness, ()) if not self._masters.faults(key)]
            keys = [self._config_key] if self._config_key else [*alike, *_keys(row)]
            self._chosen[question] = self._first_that_fits(keys, row)
        return self._chosen[question]

    def _first_that_fits(self, keys: list[str], row: NewRow) -> Target:
        for key in keys:
            target = self.by_key.get(key) or self._present(key) or self._new(key, row)
            if not (differences := list(self._differences(target, row))):
                return self.by_key.setdefault(key, target)
        raise failure(
            RULE,
            f"the recipe does not belong in {key}: {'; '.join(differences)}",
            row.job.tree["model"],
            key=True,
            related=[see("entry", target.present)] if target.present else [],
            fix="give another --config-key, or none",
        )

    def folder(self, target: Target) -> str:
        root = self._workspace.layout.recipes(multinode=target.fields["multinode"])
        return f"{root}/{target.fields['srt-recipe-dir']}"

    def _present(self, key: str) -> Target | None:
        entry = self._masters.entries.get(key)
        if entry is None:
            return None
        raise_errors(self._masters.faults(key))
        fields = {"srt-recipe-dir": None} | entry.plain | {name: is_on(entry, name) for name in _SWITCHES}
        target = Target(key, fields, entry.source.file, entry)
        for row in rows(entry):
            levels = tuple(node.value for node in row.concurrencies())
            loads = [levels] if fields["multinode"] and not row.agentic else [(level,) for level in levels]
            scenario = _scenario_name(row.scenario.plain)
            target.loads |= {(row.node.read("srt-recipe"), scenario, load) for load in loads}
        return target

    def _new(self, key: str, row: NewRow) -> Target:
        entry = row.entry
        words = (
            entry["model-prefix"],
            row.recipe.generating_engine.name,
            f"{_gpu(row)}-{entry['precision']}",
        )
        folder = "/".join(safe_name(word).strip(".").lower() or "other" for word in words)
        return Target(key, entry | {"srt-recipe-dir": folder}, self._master(row))

    def _master(self, row: NewRow) -> str:
        """The master that the user named, or has entries for this runner. The demo is there to be deleted."""
        layout, gpu = self._workspace.layout, known_gpu(_gpu(row))
        name = "main" if layout == NATIVE else "amd" if gpu and not gpu.cuda else "nvidia"
        usual = self._master_of_runner.get(row.entry["runner"], f"{layout.masters}/{name}-master.yaml")
        return self._chosen_master or usual

    def _differences(self, target: Target, row: NewRow) -> Iterator[str]:
        reach = self._workspace.clusters.reach
        fields: dict[str, Any] = {"disagg": False} | row.entry
        for name, ours in fields.items():
            theirs: Any = target.fields.get(name, False if name in _SWITCHES else None)
            if name == "image":
                agrees = same_image(ours, theirs)
            elif name == "runner":  # AgentX takes only a cluster's own label
                is_usable = theirs.startswith(PREFIX) or "isl" in row.scenario
                agrees = ours == theirs or (is_usable and reach(ours) == reach(theirs) != [])
            else:
                agrees = ours == theirs or (name == TRANSFER and theirs is None)
            if not agrees:
                yield f"its {name} is {as_text(ours)}, and the entry's is {as_text(theirs)}"
        if target.fields["srt-recipe-dir"] is None:
            yield "the entry has no srt-recipe-dir"

    def add(self, row: NewRow) -> None:
        """Give the row's entry those of its jobs that it lacks."""
        target = self.by_key[row.key]
        reference = posixpath.relpath(row.reference, self.folder(target))
        scenario = _scenario_name(row.scenario)
        lacking = [load for load in row.loads if (reference, scenario, load) not in target.loads]
        target.loads |= {(reference, scenario, load) for load in lacking}
        if lacking:
            fields = row.fields | {"conc-list": [level for load in lacking for level in load]}
            if TRANSFER in row.entry and not target.fields.get(TRANSFER):
                fields[TRANSFER] = row.entry[TRANSFER]
            target.new_rows.append((row, fields | {"srt-recipe": reference}))

    @property
    def gaining(self) -> list[Target]:
        return [target for target in self.by_key.values() if target.new_rows]

    def write(self, change: Change) -> None:
        for master, targets in grouped(self.gaining, lambda target: target.master).items():
            additions: dict[KeyPath, Any] = {}
            for target in targets:
                _plan(target, additions)
            if not change.has_file(master):
                change.create(master, "", {row.source.path for each in targets for row, _ in each.new_rows})
            change.extend(master, additions, fix="give a new --config-key")


def _gpu(row: NewRow) -> str:
    return str(row.job.tree.read("resources", "gpu_type") or row.entry["runner"].removeprefix(PREFIX))


def _keys(row: NewRow) -> list[str]:
    """InferenceX's form of a key, and longer ones for when another entry has that."""
    entry = row.entry
    words = [entry["model-prefix"], entry["precision"], _gpu(row), entry["framework"]]
    words += ["agg"] if entry["multinode"] and not entry.get("disagg") else []
    words += [] if "isl" in row.scenario else ["agentic"]
    stem = safe_name("-".join(words)).lstrip(".-").lower()
    return [stem, *(f"{stem}-{number}" for number in range(2, 10)), f"{stem}-{digest(entry)[:6]}"]


def _scenario_name(scenario: dict[str, Any]) -> str:
    return repr([as_int(scenario.get(name)) or scenario.get(name) for name in _SCENARIO_FIELDS])


def _plan(target: Target, additions: dict[KeyPath, Any]) -> None:
    """Note what the entry gains, each part by the path of the list or mapping that it joins."""
    present = target.present.entries_at("scenarios") if target.present else {}
    spaces: dict[tuple[str, str], list[Written]] = {}
    for kind, listed in present.items():
        for index, scenario in reversed(list(enumerate(listed.items))):
            if not is_on(scenario, "require-power"):
                path = (target.key, "scenarios", kind, index, _SPACE)
                spaces[kind, _scenario_name(scenario.plain)] = additions[path] = []
    scenarios: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row, fields in target.new_rows:
        name = (row.scenario_type, _scenario_name(row.scenario))
        if name not in spaces:
            spaces[name] = []
            scenarios[row.scenario_type].append(row.scenario | {_SPACE: spaces[name]})
        written = Written({key: fresh(value, flow=True) for key, value in fields.items()})
        spaces[name].append(written if target.fields["multinode"] else fresh(fields, flow=True))
    if target.present is None:
        entry = fresh(target.fields | {"scenarios": scenarios}).under([""])
        additions.setdefault((), {})[target.key] = entry
        return
    for kind, added in scenarios.items():
        if kind in present:
            additions[target.key, "scenarios", kind] = added
        else:
            additions.setdefault((target.key, "scenarios"), {})[kind] = added
