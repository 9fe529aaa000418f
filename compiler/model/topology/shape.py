"""The parallel sizes of one worker: as a row labels them, and as a role's arguments set them."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

from ..diagnostics import failure
from ..memo import once_each
from ..point import RowPoint, width
from ..recipe import Recipe, Role, is_passed
from ..tree import Node
from ..values import as_int


class Shape(NamedTuple):
    """A role's workers in the terms of a master row."""

    workers: int
    gpus: int
    """The GPUs of one worker."""
    tp: int
    ep: int
    pp: int
    dcp: int
    dp_attention: bool


def labelled_shape(labels: Mapping[str, Any]) -> Shape:
    """What a single-node row, or the `prefill` or `decode` block of a multi-node one, says."""
    return Shape(
        workers=labels.get("num-worker", 1),
        gpus=width(labels),
        tp=labels["tp"],
        ep=labels["ep"],
        pp=labels["pp"],
        dcp=labels["dcp-size"],
        dp_attention=labels["dp-attn"],
    )


@once_each
def role_shape(role: Role) -> Shape:
    """What a role is given and what its arguments state, before the engine adjusts anything."""
    engine = role.engine
    tp = role.gpus if engine.parallelism.takes_all_gpus else prod(map(role.size, engine.parallelism.row_tp))
    if "ep" in engine.settings:
        ep = role.size("ep")
    elif role.switch("expert-parallel"):  # the engine has only a switch, which spreads experts over all of TP
        ep = tp
    else:
        ep = 1
    return Shape(role.workers, role.gpus, tp, ep, role.size("pp"), role.size("dcp"), role.dp_attention)


def labelled_roles(row: RowPoint, recipe: Recipe) -> Iterator[tuple[Node, Role]]:
    """Pair each block of the row with the role that it describes. A block with no workers has none."""
    if not row.multinode:
        yield from ((row.fields, role) for role in recipe.working)
        return
    blocks = {name: row.fields[name] for name in ("prefill", "decode") if row.read(name, "num-worker")}
    if len(blocks) == 1:
        blocks = {"agg": next(iter(blocks.values()))}
    yield from ((blocks[role.name], role) for role in recipe.working if role.name in blocks)


def size_lines(role: Role) -> dict[str, Node]:
    """The arguments whose product is a worker's GPUs, by the size that each sets."""
    parallelism = role.engine.parallelism
    adds_no_gpus = "dp" if parallelism.dp_inside_tp and role.switch("dp-attention") else None
    return {name: node for name in parallelism.width if name != adds_no_gpus and (node := role.setting(name))}


@once_each
def has_unread_size(role: Role) -> bool:
    """Whether a key may be short for a size or switch, and no table says which flag it means."""
    return any(
        is_passed(role.args[role.keys[name]].value) and not role.full_names(name)
        for name in role.engine.size_abbreviations.intersection(role.keys)
    )


@once_each
def used_gpus(role: Role) -> int | None:
    """The GPUs that one worker's engine uses, if its arguments tell."""
    parallelism = role.engine.parallelism
    if has_unread_size(role):
        return None
    if parallelism.takes_all_gpus:
        return role.gpus
    if not parallelism.width or role.arg(*parallelism.sizes_in):
        return None
    sizes = [as_int(node.value) or 0 for node in size_lines(role).values()]
    return prod(sizes) if all(size > 0 for size in sizes) else None


def sizes_for_ranks(role: Role) -> list[Node]:
    """The arguments that srtctl computes with as it lays out data-parallel ranks, if it does."""
    if not (role.engine.has("data-parallel-launch") and role.setting("dp")) or role.recipe.frontend == "vllm":
        return []
    names = ("dp",) if role.option("dp_launch_mode") == "per_gpu" else ("dp", "tp", "pp")
    return list(filter(None, map(role.setting, names)))


def batches(role: Role) -> int:
    """How many batches of the engine's stated limit one worker runs at once."""
    if role.engine.parallelism.dp_inside_tp:  # the limit covers all attention ranks, but not replicas
        return 1 if role.switch("dp-attention") else role.size("dp")
    return role_shape(role).tp if role.switch("dp-attention") else role.size("dp")


def gpus_sharing_dram(fields: Node, per_node: int) -> int:
    """How many of one node's GPUs share the point's DRAM budget."""
    prefill = fields.get("prefill")  # only a multi-node point has one
    worker = prefill or fields
    gpus = width(worker.plain)
    if prefill is None and gpus > per_node:
        raise failure("master", f"the row uses {gpus} GPUs, and a node has {per_node}", worker["tp"])
    if prefill is not None and max(gpus, per_node) % min(gpus, per_node):
        message = f"with kv-offloading: dram, a worker of {gpus} GPUs must tile nodes of {per_node} evenly"
        raise failure("master", message, worker["tp"])
    return min(gpus, per_node)
