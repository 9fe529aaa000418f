"""Expanding a master row into the matrix fields of its points."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal

from ...files.read.layout import Layout
from ...model.cluster import node_size
from ...model.diagnostics import failure, see
from ...model.edition import Edition
from ...model.fields import ROLE_BLOCKS, RowField, fields_of, worker_fields_of
from ...model.point import AGENTIC, Kind, kind_of
from ...model.topology.shape import gpus_sharing_dram
from ...model.tree import Node
from ...model.values import as_bool, as_int
from ...model.variables import DEFAULTS, field_text, field_value
from ..load.clusters import Clusters
from ..load.master_rules import REFERENCES, Row, given, is_on
from .names import experiment_name
from .runners import require_cluster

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
    multinode, table = is_on(row.entry, "multinode"), fields_of(edition, kind(row))
    found = _stated(table, row.node, row.scenario, row.entry)
    found |= _workers(row, edition) if multinode else {}
    found |= _agentic(row, found, clusters) if row.agentic else _fixed(found)
    found |= _references(row, layout.recipes(multinode=multinode))
    found["disagg"] = row.entry.nearest("disagg").giving(is_on(row.entry, "disagg"))
    fields = {field.name: found[field.name] for field in table if field.name in found}

    steps = row.concurrencies()
    if kind(row) == "MF":  # one job runs all the concurrencies
        steps = [(row.given("conc-list") or row.node["conc-end"]).holding(steps)]
    elif multinode:  # a job for each, which still takes a list
        steps = [step.holding([step]) for step in steps]
    for conc in steps:
        point = fields | {"conc": conc}
        name = experiment_name({key: node.plain for key, node in point.items()})
        yield row.node.holding(point | {"exp-name": row.node.giving(name)})


def _stated(table: Iterable[RowField], *holders: Node) -> Fields:
    """The table's fields from the first holder that states each, or else their defaults."""
    written = {
        name: node
        for holder in reversed(holders)
        for name, node in holder.entries.items()
        if node.value is not None
    }
    fields = {}
    for field in table:
        if field.derived:
            continue
        node = written.get(field.name)
        if node is None and field.default is not None:
            node = holders[0].giving(field.default)
        if node and (typed := _typed(field, node)):
            fields[field.name] = typed
    return fields


def _typed(field: RowField, node: Node) -> Node | None:
    """A value as its form has it, however it was quoted. None where the job goes without the field."""
    if field.form in ("positive", "count"):
        return node.giving(int(node.value))
    if field.form == "flag":
        return node.giving(as_bool(node.value))
    if field.form == "bit":
        return node.giving(True) if as_bool(node.value) else None
    if field.form == "json" and node.is_map:
        return node.holding({name: child for name, child in node.entries.items() if child.value is not None})
    if field.form == "any":
        return _as_its_variable_gives_it(field.name, node)
    return node


def _as_its_variable_gives_it(name: str, node: Node) -> Node | None:
    """A field of the project's own as it comes back from a variable, so that both ways of binding agree."""
    if node.value == "":
        return None
    try:
        return node.giving(field_value(field_text(node.plain)))
    except TypeError:
        raise failure("master", f"the keys inside {name} must be text", node) from None


def _worker(edition: Edition, block: Node) -> Node:
    """One `worker`, `prefill` or `decode` block: its fields in their written order, and then the defaults."""
    fields = _stated(worker_fields_of(edition), block)
    return block.holding({name: fields[name] for name in block.entries if name in fields} | fields)


def _workers(row: Row, edition: Edition) -> Fields:
    """The `prefill` and `decode` fields. An aggregated row's `worker` is a prefill with no decode workers."""
    if not row.given("worker"):
        return {role: _worker(edition, row.node[role]) for role in ROLE_BLOCKS}
    worker = _worker(edition, row.node["worker"])
    idle = {key: node for key, node in worker.entries.items() if key != "additional-settings"}
    fields = {"prefill": worker, "decode": worker.holding(idle | {"num-worker": worker.giving(0)})}
    if nodes := row.given("num-nodes"):
        fields["node-count"] = nodes.giving(int(nodes.value))
    return fields


def _fixed(fields: Fields) -> Fields:
    """The derived field of a fixed-sequence point."""
    isl, osl = fields["isl"], fields["osl"]
    return {"max-model-len": isl.giving(isl.value + osl.value + _CONTEXT_MARGIN)}


def _agentic(row: Row, fields: Fields, clusters: Clusters) -> Fields:
    """The derived fields of an AgentX point, with its DRAM budget for KV offloading."""
    offloading, share = fields["kv-offloading"], given(row.scenario, "dram-utilization")
    dram = {} if row.has_sizes and not share else {"total-cpu-dram-gb": offloading.giving(0)}
    if offloading.value == "dram" and share:
        dram = {"total-cpu-dram-gb": share.giving(_dram_gb(share, row.node.holding(fields), clusters))}
    elif offloading.value == "dram" and "gpus-per-worker" in fields:
        _require_one_node(fields, clusters)
    return dram | {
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


def _references(row: Row, recipe_root: str) -> Fields:
    """The paths of the row's recipes, from the project's root."""
    folder = f"{recipe_root}/{row.entry.read('srt-recipe-dir')}"
    return {key: node.giving(f"{folder}/{node.value}") for key in REFERENCES if (node := row.given(key))}
