"""The rows of a master entry, and the rules between its fields that a JSON schema cannot state.

The rules run only on an entry that has passed the schema, so they take its types for granted.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import isnan
from typing import Any, NamedTuple

from ...model import limits
from ...model.diagnostics import Diagnostic, fault, see
from ...model.edition import Edition
from ...model.fields import FIELDS, WORKER_FIELDS, RowField, own_worker_fields
from ...model.point import AGENTIC, FIXED
from ...model.tree import Node, put
from ...model.values import as_bool
from .clusters import PREFIX

WORKERS = ("worker", "prefill", "decode")
REFERENCES = {"srt-recipe": "CONFIG_FILE", "eval-srt-recipe": "EVAL_CONFIG_FILE"}
"""The fields that name a row's recipes, and the settings that once did."""
_RETIRED_SETTINGS = {setting: field for field, setting in REFERENCES.items()}
_OWN_LAUNCHER = "llmd-vllm"
VIDEO = "video-generation"
_POWER_LENGTHS = (8192, 1024)


class Row(NamedTuple):
    """One item of a scenario's `search-space`, which is `node`, with the scenario and entry that hold it."""

    entry: Node
    scenario: Node
    node: Node
    agentic: bool

    def given(self, key: str) -> Node | None:
        return given(self.node, key)

    def alone(self) -> Node:
        """A copy of the row's entry that has only this row, so that the row can be checked by itself."""
        scenario = put(self.scenario, ["search-space"], self.scenario["search-space"].holding([self.node]))
        scenarios, name = self.entry["scenarios"], AGENTIC if self.agentic else FIXED
        return put(self.entry, ["scenarios"], scenarios.holding({name: scenarios[name].holding([scenario])}))

    @property
    def has_sizes(self) -> bool:
        """Whether the row states `gpus-per-worker`, which replaces `num-nodes` and `dram-utilization`."""
        holders = [self.node, *(self.node.get(role) for role in WORKERS)]
        return any(holder and holder.get("gpus-per-worker") for holder in holders)

    def concurrencies(self) -> list[Node]:
        """The row's `conc-list`, or else its range, which doubles from `conc-start` up to `conc-end`."""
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
    """Whether a master's boolean field is true, quoted or not. An absent field is false."""
    return bool(as_bool(node.read(key)))


def rows(entry: Node) -> Iterator[Row]:
    """An entry's rows in expansion order."""
    for name in (FIXED, AGENTIC):
        for scenario in entry.items_at("scenarios", name):
            for row in scenario.items_at("search-space"):
                yield Row(entry, scenario, row, name == AGENTIC)


def video_rows(entry: Node) -> Iterator[tuple[Node, Node]]:
    """Each video row of an entry, with its scenario."""
    for scenario in entry.items_at("scenarios", VIDEO):
        yield from ((scenario, row) for row in scenario.items_at("search-space"))


def without_own_fields(entry: Node, edition: Edition) -> Node:
    """The entry without the project's own fields, which the schema does not know."""

    def stripped(node: Node, names: Sequence[str]) -> Node:
        if node.is_list:
            return node.holding([stripped(item, names) for item in node.items])
        if not node.is_map:
            return node
        kept = {key: child for key, child in node.entries.items() if key not in names}
        return node.holding(kept | {key: stripped(kept[key], inner[key]) for key in inner if key in kept})

    inner = {"search-space": edition.row_fields, **dict.fromkeys(WORKERS, own_worker_fields(edition))}
    entry = stripped(entry, edition.row_fields)
    for name, scenarios in entry.entries_at("scenarios").items():
        entry = put(entry, ["scenarios", name], stripped(scenarios, edition.row_fields))
    return entry


def has_own_launcher(entry: Node) -> bool:
    """Whether the entry runs without srt-slurm, and so has no recipes."""
    is_own = entry.read("framework") == _OWN_LAUNCHER and is_on(entry, "multinode")
    return is_own and not entry.get("srt-recipe-dir")


def cross_field_faults(entry: Node, edition: Edition) -> Iterator[Diagnostic]:
    """Apply every rule of this module to an entry and its rows."""
    yield from _entry_faults(entry)
    for row in rows(entry):
        for rule in (
            _concurrency_faults,
            _worker_block_faults,
            _size_faults,
            _shared_field_faults,
            _offloading_faults,
            _recipe_faults,
            _power_faults,
        ):
            yield from rule(row)
        if edition.sizes_from_row:
            yield from _sized_row_faults(row, edition)
        if not edition.power_by_default:
            yield from _cpu_power_faults(row)
        yield from _other_editions_faults(row, edition)


def _fault(message: str, at: Node, **details: Any) -> Diagnostic:
    return fault("master", message, at, **details)


def _entry_faults(entry: Node) -> Iterator[Diagnostic]:
    scenarios = entry["scenarios"]
    if not any(listed.items for listed in scenarios.entries.values()):
        yield _fault(f"an entry needs at least one {FIXED} or {AGENTIC} scenario", scenarios)
    if not is_on(entry, "multinode"):
        if is_on(entry, "disagg"):
            yield _fault("disagg: true needs multinode: true", entry["disagg"])
        if transfer := given(entry, "kv-p2p-transfer"):
            yield _fault("kv-p2p-transfer needs multinode: true", transfer, key=True)
    for name, scenario in ((AGENTIC, f"an {AGENTIC}"), (VIDEO, f"a {VIDEO}")):
        if scenarios.items_at(name) and not entry.read("runner").startswith(PREFIX):
            fix = "name one cluster, as in runner: cluster:<id>"
            yield _fault(
                f"an entry with {scenario} scenario needs a cluster: label", entry["runner"], fix=fix
            )
    if not entry.get("srt-recipe-dir") and not has_own_launcher(entry):
        yield _fault("srt-recipe-dir is missing", entry, fix="add the folder of this entry's recipes")


def _concurrency_faults(row: Row) -> Iterator[Diagnostic]:
    listed, start, end = row.node.items_at("conc-list"), row.given("conc-start"), row.given("conc-end")
    if listed and start and end:
        yield _fault("a row has conc-list or a range, not both", row.node["conc-list"])
    elif not listed and not (start and end):
        yield _fault("a row needs conc-list, or both conc-start and conc-end", start or end or row.node)
    elif start and end and int(start.value) > int(end.value):
        yield _fault("conc-start is above conc-end", start, related=[see("end", end)])
    stated = listed or [bound for bound in (start, end) if bound]
    for node in stated:
        if int(node.value) > limits.CONCURRENCY:
            yield fault("limit", f"a concurrency is at most {limits.CONCURRENCY:,}", node)


def _worker_block_faults(row: Row) -> Iterator[Diagnostic]:
    """A disaggregated row has `prefill` and `decode`. An aggregated one has `worker` and `num-nodes`."""
    if not is_on(row.entry, "multinode"):
        return
    pair, aggregated = ["prefill", "decode"], ["worker", "num-nodes"]
    disagg = is_on(row.entry, "disagg")
    needed, refused = (pair, aggregated) if disagg else (aggregated, pair)
    shape = f"a row of {'a disagg: true' if disagg else 'an aggregated'} entry has {' and '.join(needed)}"
    deciding = row.entry.get("disagg") or row.entry["multinode"]
    if wrong := [key for key in refused if row.given(key)]:
        message = f"{shape}, not {' or '.join(wrong)}"
        yield _fault(message, row.node[wrong[0]], key=True, related=[see("entry", deciding)])
        return
    for key in needed:
        if not row.given(key) and not (key == "num-nodes" and row.has_sizes):
            yield _fault(f"{key} is missing: {shape}", row.node, related=[see("entry", deciding)])
    hardware = [node for role in pair if row.given(role) and (node := given(row.node[role], "hardware"))]
    if len(hardware) == 1:
        yield _fault("hardware goes on both prefill and decode, or on neither", hardware[0], key=True)


def _size_faults(row: Row) -> Iterator[Diagnostic]:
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


def _shared_field_faults(row: Row) -> Iterator[Diagnostic]:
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


def _offloading_faults(row: Row) -> Iterator[Diagnostic]:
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
    if not share and not row.has_sizes:
        related = [see("row", row.node["kv-offloading"])]
        yield _fault("a scenario with a dram row needs dram-utilization", row.scenario, related=related)


def retired_settings(row: Row) -> Iterator[tuple[str, Node]]:
    """The row's settings that name a recipe in the older way. The row need not have been checked."""
    for role in WORKERS:
        for item in row.node.items_at(role, "additional-settings"):
            if (name := str(item.plain).partition("=")[0]) in _RETIRED_SETTINGS:
                yield name, item


def _recipe_faults(row: Row) -> Iterator[Diagnostic]:
    if has_own_launcher(row.entry):
        for node in filter(None, map(row.given, REFERENCES)):
            yield _fault("a row with a recipe needs the entry's srt-recipe-dir", node, key=True)
        return
    retired = list(retired_settings(row))
    for name, item in retired:
        field, file = _RETIRED_SETTINGS[name], item.value.partition("=")[2].rpartition("/")[2]
        fix = f"write {field}: {file} on the row, and its folder as the entry's srt-recipe-dir"
        fix += "\nto convert a whole project: infx migrate --output-dir NEW"
        yield _fault(f"{name} is no longer a setting: a row names its recipe with {field}", item, fix=fix)
    if not row.given("srt-recipe") and not retired:
        yield _fault("srt-recipe is missing", row.node, fix="add the row's recipe, as file.yaml[:selector]")


def _power_faults(row: Row) -> Iterator[Diagnostic]:
    scenario = row.scenario
    if (
        is_on(scenario, "require-power")
        and (int(scenario.read("isl")), int(scenario.read("osl"))) != _POWER_LENGTHS
    ):
        yield _fault("require-power needs isl 8192 and osl 1024", scenario["require-power"], key=True)


def _sized_row_faults(row: Row, edition: Edition) -> Iterator[Diagnostic]:
    """The rules of an edition in which every row states `gpus-per-worker`."""
    holders = [row.node]
    if is_on(row.entry, "multinode"):
        holders = [row.node[role] for role in WORKERS if row.given(role)]
    for holder in holders:
        if not holder.get("gpus-per-worker") and not has_own_launcher(row.entry):
            fix = "add all the GPUs of one worker; for rows of the earlier form, set edition: 1 in infx.yaml"
            yield _fault("gpus-per-worker is missing", holder, fix=fix)
    if share := row.scenario.get("dram-utilization"):
        fix = "delete it: each role gets its GPUs' share of the node's memory"
        yield _fault(f"edition {edition.number} has no dram-utilization", share, key=True, fix=fix)
    listed = row.node.items_at("conc-list")
    if listed and bool(row.given("conc-start")) != bool(row.given("conc-end")):
        yield _fault("a row has conc-list or a range, not both", row.node["conc-list"])
    first: dict[int, Node] = {}
    for item in listed:
        if first.setdefault(int(item.value), item) is not item:
            yield _fault(f"conc-list repeats {item.value}", item)


def _other_editions_faults(row: Row, edition: Edition) -> Iterator[Diagnostic]:
    """Report a field that the schema has for the sake of another edition. It would bind nothing."""
    blocks = [row.node[role] for role in WORKERS if row.given(role)]
    for table, holders in ((FIELDS, [row.entry, row.scenario, row.node]), (WORKER_FIELDS, blocks)):
        for name in _lacking(table, edition):
            for node in filter(None, (given(holder, name) for holder in holders)):
                fix = "delete it, or set another edition in infx.yaml"
                yield _fault(f"edition {edition.number} has no {name}", node, key=True, fix=fix)


@lru_cache(maxsize=16)
def _lacking(table: tuple[RowField, ...], edition: Edition) -> set[str]:
    return {field.name for field in table} - {field.name for field in table if edition.has(field)}


def _cpu_power_faults(row: Row) -> Iterator[Diagnostic]:
    if is_on(row.entry, "multinode") and is_on(row.node, "cpu-power") and not is_on(row.node, "power"):
        yield _fault("on a multi-node row, cpu-power needs power: true", row.node["cpu-power"], key=True)
