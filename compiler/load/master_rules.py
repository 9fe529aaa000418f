"""The rules between the fields of a master entry whose schema holds."""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan
from typing import Any, NamedTuple

from .. import limits
from ..diagnostics import Diagnostic, fault, see
from ..model.point import AGENTIC, FIXED
from ..model.tree import Node, put
from ..model.values import as_bool
from .clusters import PREFIX

WORKERS = ("worker", "prefill", "decode")
REFERENCES = {"srt-recipe": "CONFIG_FILE", "eval-srt-recipe": "EVAL_CONFIG_FILE"}
"""The fields that name a row's recipes, and the settings that once did."""
_RETIRED_SETTINGS = {setting: field for field, setting in REFERENCES.items()}
_OWN_LAUNCHER = "llmd-vllm"
_POWER_LENGTHS = (8192, 1024)


class Row(NamedTuple):
    entry: Node
    scenario: Node
    node: Node
    agentic: bool

    def given(self, key: str) -> Node | None:
        return given(self.node, key)

    def alone(self) -> Node:
        """Its entry as it would be with no other row."""
        scenario = put(self.scenario, ["search-space"], self.scenario["search-space"].holding([self.node]))
        scenarios, name = self.entry["scenarios"], AGENTIC if self.agentic else FIXED
        return put(self.entry, ["scenarios"], scenarios.holding({name: scenarios[name].holding([scenario])}))

    @property
    def derives_nodes(self) -> bool:
        """Whether it is of the later form, in which `gpus-per-worker` replaces several fields."""
        holders = [self.node, *(self.node.get(role) for role in WORKERS)]
        return any(holder and holder.get("gpus-per-worker") for holder in holders)

    def concurrencies(self) -> list[Node]:
        if listed := self.node.items_at("conc-list"):
            return [item.giving(int(item.value)) for item in listed]
        start, end = self.node["conc-start"], self.node["conc-end"]
        steps = [start.giving(int(start.value))]
        while steps[-1].value < int(end.value):
            steps.append(end.giving(min(steps[-1].value * 2, int(end.value))))
        return steps


def given(node: Node, key: str) -> Node | None:
    """A field, unless it is absent or null."""
    child = node.get(key)
    return None if child is None or child.value is None else child


def is_on(node: Node, key: str) -> bool:
    return bool(as_bool(node.read(key)))


def rows(entry: Node) -> Iterator[Row]:
    """An entry's rows in expansion order."""
    for name in (FIXED, AGENTIC):
        for scenario in entry.items_at("scenarios", name):
            for row in scenario.items_at("search-space"):
                yield Row(entry, scenario, row, name == AGENTIC)


def has_own_launcher(entry: Node) -> bool:
    """Whether the entry runs without srt-slurm, and so has no recipes."""
    return entry.read("framework") == _OWN_LAUNCHER and is_on(entry, "multinode")


def cross_field_faults(entry: Node) -> Iterator[Diagnostic]:
    yield from _entry(entry)
    for row in rows(entry):
        for rule in (_concurrency, _shape, _sizes, _shared_fields, _offloading, _recipe, _power):
            yield from rule(row)


def _fault(message: str, at: Node, **details: Any) -> Diagnostic:
    return fault("master", message, at, **details)


def _entry(entry: Node) -> Iterator[Diagnostic]:
    scenarios = entry["scenarios"]
    if not any(each.items for each in scenarios.entries.values()):
        yield _fault(f"an entry needs at least one {FIXED} or {AGENTIC} scenario", scenarios)
    if not is_on(entry, "multinode"):
        if is_on(entry, "disagg"):
            yield _fault("disagg: true needs multinode: true", entry["disagg"])
        if transfer := given(entry, "kv-p2p-transfer"):
            yield _fault("kv-p2p-transfer needs multinode: true", transfer, key=True)
    if scenarios.items_at(AGENTIC) and not entry.read("runner").startswith(PREFIX):
        fix = "name one cluster, as in runner: cluster:<id>"
        yield _fault(f"an entry with an {AGENTIC} scenario needs a cluster: label", entry["runner"], fix=fix)
    if has_own_launcher(entry):
        if folder := entry.get("srt-recipe-dir"):
            yield _fault(f"a multi-node {_OWN_LAUNCHER} entry has no srt-recipe-dir", folder, key=True)
    elif not entry.get("srt-recipe-dir") and not any(any(_retired_settings(row)) for row in rows(entry)):
        yield _fault("srt-recipe-dir is missing", entry, fix="add the folder of this entry's recipes")


def _concurrency(row: Row) -> Iterator[Diagnostic]:
    listed, start, end = row.node.items_at("conc-list"), row.given("conc-start"), row.given("conc-end")
    if listed and start and end:
        yield _fault("a row has conc-list or a range, not both", row.node["conc-list"])
    elif not listed and not (start and end):
        yield _fault("a row needs conc-list, or both conc-start and conc-end", start or end or row.node)
    elif start and end and int(start.value) > int(end.value):
        yield _fault("conc-start is above conc-end", start, related=[see("end", end)])
    for node in listed or filter(None, (start, end)):
        if int(node.value) > limits.CONCURRENCY:
            yield fault("limit", f"a concurrency is at most {limits.CONCURRENCY:,}", node)


def _shape(row: Row) -> Iterator[Diagnostic]:
    if not is_on(row.entry, "multinode"):
        return
    pair, aggregated = ["prefill", "decode"], ["worker", "num-nodes"]
    disagg = is_on(row.entry, "disagg")
    needed, refused = (pair, aggregated) if disagg else (aggregated, pair)
    shape = f"a row of {'a disagg: true' if disagg else 'an aggregated'} entry has {' and '.join(needed)}"
    related = [see("entry", row.entry.get("disagg") or row.entry["multinode"])]
    if wrong := [key for key in refused if row.given(key)]:
        yield _fault(f"{shape}, not {' or '.join(wrong)}", row.node[wrong[0]], key=True, related=related)
        return
    for key in needed:
        if not row.given(key) and not (key == "num-nodes" and row.derives_nodes):
            yield _fault(f"{key} is missing: {shape}", row.node, related=related)
    hardware = [node for role in pair if row.given(role) and (node := given(row.node[role], "hardware"))]
    if len(hardware) == 1:
        yield _fault("hardware goes on both prefill and decode, or on neither", hardware[0], key=True)


def _sizes(row: Row) -> Iterator[Diagnostic]:
    for role, holder in [("row", row.node), *((role, row.node.get(role)) for role in WORKERS)]:
        if holder is None or not holder.get("tp"):
            continue
        size = {key: int(holder.read(key, default=1)) for key in ("tp", "ep", "pp", "dcp-size", "pcp-size")}
        if size["tp"] % size["dcp-size"]:
            message = f"tp ({size['tp']}) must be a multiple of dcp-size ({size['dcp-size']})"
            yield _fault(message, holder["dcp-size"])
        if int(holder.read("dwdp-size", default=1)) > 1 and (
            role != "prefill"
            or not int(holder.read("num-worker"))
            or set(size.values()) != {1}
            or is_on(holder, "dp-attn")
        ):
            message = "dwdp-size above 1 is for prefill workers with every other size 1 and no dp-attn"
            yield _fault(message, holder["dwdp-size"])


def _shared_fields(row: Row) -> Iterator[Diagnostic]:
    for key in ("router", "kv-p2p-transfer"):
        if (own := row.given(key)) and (shared := given(row.entry, key)):
            message = f"{key} goes on the entry or on its rows, not both"
            yield _fault(message, own, key=True, related=[see("entry", shared)])
    if (
        is_on(row.entry, "disagg")
        and is_on(row.entry, "multinode")
        and not (row.given("kv-p2p-transfer") or given(row.entry, "kv-p2p-transfer"))
    ):
        yield _fault("disagg: true needs kv-p2p-transfer on the entry or on every row", row.entry["disagg"])


def _offloading(row: Row) -> Iterator[Diagnostic]:
    backend, share = row.given("kv-offload-backend"), given(row.scenario, "dram-utilization")
    if share and isnan(float(share.value)):
        yield _fault("dram-utilization must be above 0 and at most 1", share)
    if row.node.read("kv-offloading") != "dram":
        if backend:
            yield _fault("kv-offload-backend needs kv-offloading: dram", backend)
        return
    if not backend:
        fix = "add, for example, kv-offload-backend: {name: hicache}"
        yield _fault("kv-offloading: dram needs kv-offload-backend", row.node["kv-offloading"], fix=fix)
    if not share and not row.derives_nodes:
        related = [see("row", row.node["kv-offloading"])]
        yield _fault("a scenario with a dram row needs dram-utilization", row.scenario, related=related)


def _retired_settings(row: Row) -> Iterator[tuple[str, Node]]:
    for role in WORKERS:
        for item in row.node.items_at(role, "additional-settings"):
            if (name := item.value.partition("=")[0]) in _RETIRED_SETTINGS:
                yield name, item


def _recipe(row: Row) -> Iterator[Diagnostic]:
    if has_own_launcher(row.entry):
        for node in filter(None, map(row.given, REFERENCES)):
            yield _fault(f"a multi-node {_OWN_LAUNCHER} row has no srt-slurm recipe", node, key=True)
        return
    retired = list(_retired_settings(row))
    for name, item in retired:
        field, file = _RETIRED_SETTINGS[name], item.value.partition("=")[2].rpartition("/")[2]
        fix = f"write {field}: {file} on the row, and its folder as the entry's srt-recipe-dir"
        fix += "\nto convert a whole project: infx migrate --output-dir NEW"
        yield _fault(f"{name} is no longer a setting: a row names its recipe with {field}", item, fix=fix)
    if not row.given("srt-recipe") and not retired:
        yield _fault("srt-recipe is missing", row.node, fix="add the row's recipe, as file.yaml[:selector]")


def _power(row: Row) -> Iterator[Diagnostic]:
    scenario = row.scenario
    if (
        is_on(scenario, "require-power")
        and (int(scenario.read("isl")), int(scenario.read("osl"))) != _POWER_LENGTHS
    ):
        yield _fault("require-power needs isl 8192 and osl 1024", scenario["require-power"], key=True)
    if is_on(row.entry, "multinode") and is_on(row.node, "cpu-power") and not is_on(row.node, "power"):
        yield _fault("on a multi-node row, cpu-power needs power: true", row.node["cpu-power"], key=True)
