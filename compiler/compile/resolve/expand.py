"""Expanding a master row into the matrix fields of its points."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ...files.read.layout import Layout
from ...model.cluster import node_size
from ...model.diagnostics import failure, see
from ...model.edition import Edition
from ...model.point import AGENTIC, Kind, kind_of
from ...model.topology.shape import gpus_sharing_dram
from ...model.tree import Node
from ...model.values import as_bool, as_int
from ...model.variables import DEFAULTS, field_text, field_value
from ..load.clusters import Clusters
from ..load.master_rules import REFERENCES, Row, given, is_on
from .names import experiment_name
from .runners import require_cluster

ENTRY_FIELDS = ("image", "model", "model-prefix", "precision", "framework", "runner")
_DEFAULT_SIZES = ("pp", "dcp-size", "pcp-size")
_CONTEXT_MARGIN = 256
_USABLE_DRAM_MIB = 2_861_022  # 3 TB: the most that a benchmark may count on

Fields = dict[str, Node]


def kind(row: Row) -> Kind:
    return kind_of(multinode=is_on(row.entry, "multinode"), agentic=row.agentic)


def count(row: Row) -> int:
    """How many points a row gives. The row may be unchecked, so that the limit on points can apply first."""
    if kind(row) == "MF":
        return 1
    start, end = (max(as_int(row.node.read(key)) or 1, 1) for key in ("conc-start", "conc-end"))
    doublings = ((end - 1) // start).bit_length()  # a range doubles from its start until it reaches its end
    return len(row.node.items_at("conc-list")) or doublings + 1


def expand(row: Row, layout: Layout, clusters: Clusters, edition: Edition) -> Iterator[Node]:
    """The matrix fields of each of a row's points.

    A disaggregated point's `node-count` needs its recipe, so `row_job.completed` adds that later.
    """
    multinode = is_on(row.entry, "multinode")
    fields = {key: row.entry[key] for key in ENTRY_FIELDS}
    fields |= _workers(row) if multinode else _server(row.node)
    fields["spec-decoding"] = row.given("spec-decoding") or row.node.giving("none")
    fields |= _agentic(row, fields, clusters) if row.agentic else _fixed(row)
    if multinode or not row.agentic:
        fields["disagg"] = row.entry.nearest("disagg").giving(is_on(row.entry, "disagg"))
    fields |= _optional(row, layout.recipes(multinode=multinode))
    fields |= _own_fields(row, edition)

    steps = row.concurrencies()
    if kind(row) == "MF":  # one job runs all the concurrencies
        steps = [(row.given("conc-list") or row.node["conc-end"]).holding(steps)]
    elif multinode:  # a job for each, which still takes a list
        steps = [step.holding([step]) for step in steps]
    for conc in steps:
        point = fields | {"conc": conc}
        name = experiment_name({key: node.plain for key, node in point.items()})
        yield row.node.holding(point | {"exp-name": row.node.giving(name)})


def _typed(key: str, node: Node) -> Node:
    """Convert a size to an integer and a switch to a boolean, however it was quoted."""
    if key in ("hardware", "additional-settings"):
        return node
    return node.giving(as_bool(node.value) if key == "dp-attn" else int(node.value))


def _server(row: Node) -> Fields:
    """The sizes of a single-node row, with defaults for those that it leaves out."""
    defaults: dict[str, Any] = {"tp": 1, **dict.fromkeys(_DEFAULT_SIZES, 1), "ep": 1, "dp-attn": False}
    fields = {key: _typed(key, given(row, key) or row.giving(value)) for key, value in defaults.items()}
    if gpus := row.get("gpus-per-worker"):
        fields["gpus-per-worker"] = _typed("gpus-per-worker", gpus)
    return fields


def _worker(worker: Node) -> Node:
    """One `worker`, `prefill` or `decode` block, with defaults for the sizes that it leaves out."""
    fields = {key: _typed(key, node) for key, node in worker.entries.items() if node.value is not None}
    for key in ("num-worker", *_DEFAULT_SIZES):
        fields.setdefault(key, worker.giving(1))
    return worker.holding(fields)


def _workers(row: Row) -> Fields:
    """The `prefill` and `decode` fields. An aggregated row's `worker` is a prefill with no decode workers."""
    if not row.given("worker"):
        return {role: _worker(row.node[role]) for role in ("prefill", "decode")}
    worker = _worker(row.node["worker"])
    idle = {key: node for key, node in worker.entries.items() if key != "additional-settings"}
    fields = {"prefill": worker, "decode": worker.holding(idle | {"num-worker": worker.giving(0)})}
    if nodes := row.given("num-nodes"):
        fields["node-count"] = _typed("num-nodes", nodes)
    return fields


def _fixed(row: Row) -> Fields:
    """The fields that only a fixed-sequence point has."""
    isl, osl = (_typed(key, row.scenario[key]) for key in ("isl", "osl"))
    limit = isl.giving(isl.value + osl.value + _CONTEXT_MARGIN)
    return {"isl": isl, "osl": osl, "max-model-len": limit, "run-eval": row.node.giving(False)}


def _agentic(row: Row, fields: Fields, clusters: Clusters) -> Fields:
    """The fields that only an AgentX point has, with its DRAM budget for KV offloading."""
    offloading = row.given("kv-offloading") or row.node.giving("none")
    share = given(row.scenario, "dram-utilization")
    dram = {} if row.has_sizes and not share else {"total-cpu-dram-gb": offloading.giving(0)}
    if offloading.value == "dram" and share:
        dram = {"total-cpu-dram-gb": share.giving(_dram_gb(share, row.node.holding(fields), clusters))}
    elif offloading.value == "dram" and "gpus-per-worker" in fields:
        _require_one_node(fields, clusters)
    return {
        "kv-offloading": offloading,
        **dram,
        "duration": row.node.giving(int(DEFAULTS["DURATION"])),
        "scenario-type": row.node.giving(AGENTIC),
    }


def _require_one_node(fields: Fields, clusters: Clusters) -> None:
    gpus, per_node = fields["gpus-per-worker"], node_size(clusters.reach(fields["runner"].value))
    if per_node and gpus.value > per_node:
        raise failure("master", f"the row uses {gpus.value} GPUs, and a node has {per_node}", gpus)


def _dram_gb(share: Node, fields: Node, clusters: Clusters) -> int:
    """The point's DRAM budget in GB: `share` of the memory that goes with its GPUs on one node."""
    cluster = require_cluster(fields["runner"], clusters, "kv-offloading: dram")
    available = cluster.record.read("available-cpu-dram-mib")
    if available is None:
        message = f"cluster {cluster.id} has no available-cpu-dram-mib, which kv-offloading: dram needs"
        raise failure("cluster", message, cluster.record, related=[see("row", fields)])
    usable = min(int(available), _USABLE_DRAM_MIB) * 2**20 * Decimal(str(share.value))
    return int(usable * gpus_sharing_dram(fields, cluster.gpus_per_node) / cluster.gpus_per_node / 10**9)


def _optional(row: Row, recipe_root: str) -> Fields:
    """The fields that a point has only if they are stated: its recipes' paths, components and power."""
    fields = {}
    for key in REFERENCES:
        if node := row.given(key):
            fields[key] = node.giving(f"{recipe_root}/{row.entry.read('srt-recipe-dir')}/{node.value}")
    for key in ("router", "kv-p2p-transfer", "kv-offload-backend"):
        if node := row.given(key) or given(row.entry, key):
            present = {name: child for name, child in node.entries.items() if child.value is not None}
            fields[key] = node.holding(present) if node.is_map else node
    for key in ("power", "require-power", "cpu-power"):
        for holder in (row.scenario, row.node):
            if is_on(holder, key):
                fields[key] = holder[key].giving(True)
    return fields


def _own_fields(row: Row, edition: Edition) -> Fields:
    """The project's own fields. A row's value beats its scenario's, which beats its entry's.

    Each has the value that comes back from the job's variable, so that both ways of binding agree.
    """
    fields = {}
    for name in edition.row_fields:
        node = row.given(name) or given(row.scenario, name) or given(row.entry, name)
        if node and node.value != "":
            try:
                fields[name] = node.giving(field_value(field_text(node.plain)))
            except TypeError:
                raise failure("master", f"the keys inside {name} must be text", node) from None
    return fields
