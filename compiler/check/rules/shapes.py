"""What the rules ask about a job's shape: the GPUs that its workers use, and the row's labels for them."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any

from ...data import facts
from ...diagnostics import Related, plural, see
from ...model.recipe import Recipe, Role
from ...model.tree import Node
from ...model.values import as_int
from ..rule import Job, NotChecked

_SIZES = {"sglang": ("tp", "pp", "dp"), "vllm": ("tp", "dp", "pp", "pcp"), "trtllm": ("tp", "pp", "pcp")}
_TAKE_ALL_GPUS = ("atom", "tilert")

UNKNOWN_SHAPE = NotChecked("the worker's parallel sizes cannot be read from its arguments")
UNKNOWN_NODE = NotChecked("neither the recipe nor one cluster gives the GPUs of a node")


def engine_facts(role: Role) -> dict[str, Any]:
    known: dict[str, Any] = facts("checks")["engines"].get(role.engine, {})
    return known


def has_dp_attention(role: Role) -> bool:
    if role.engine == "vllm":
        return role.size("dp") > 1
    return role.switch("dp-attention") or role.size("attention-dp") > 1


def size_lines(role: Role) -> dict[str, Node]:
    """The arguments whose product is a worker's GPUs. SGLang's attention DP lies inside its TP."""
    inside_tp = "dp" if role.engine == "sglang" and role.switch("dp-attention") else None
    names = [name for name in _SIZES.get(role.engine, ()) if name != inside_tp]
    return {name: node for name in names if (node := role.setting(name))}


def used_gpus(role: Role) -> int | None:
    """The GPUs that one worker's engine uses, if its arguments tell."""
    if role.engine in _TAKE_ALL_GPUS:
        return role.gpus
    if role.engine not in _SIZES or role.arg(*engine_facts(role).get("sizes-in", ())):
        return None
    sizes = [as_int(node.value) or 0 for node in size_lines(role).values()]
    return prod(sizes) if all(size > 0 for size in sizes) else None


def shape_of(role: Role) -> list[Related]:
    """The lines that decide the GPUs that one worker uses."""
    lines = [
        see(role.name, node, f"{name.upper()} {node.value}")
        for name, node in size_lines(role).items()
        if role.size(name) > 1
    ]
    return lines or [see(role.name, role.at("gpus" if role.engine in _TAKE_ALL_GPUS else "args"))]


def workers_of(role: Role) -> Related:
    """The line of a role's worker count. It is put in words, since a zip variant's line is a bare number."""
    return see(
        role.name, role.at("workers"), f"{plural(role.workers, 'worker')} of {plural(role.gpus, 'GPU')}"
    )


def labelled(job: Job) -> Iterator[tuple[Node, Role]]:
    """Each block of the row with the role that it describes. A block without workers is filler."""
    fields, recipe = job.point.fields, job.recipe
    if not job.point.multinode:
        yield from ((fields, role) for role in recipe.working)
        return
    blocks = {name: fields[name] for name in ("prefill", "decode") if fields.read(name, "num-worker")}
    if len(blocks) == 1:
        blocks = {"agg": next(iter(blocks.values()))}
    yield from ((blocks[role.name], role) for role in recipe.working if role.name in blocks)


def on_its_nodes(job: Job) -> Recipe | None:
    """The recipe with the node size that srtctl will use, unless that depends on an unknown cluster."""
    recipe = job.recipe
    if recipe.layout == 1 or len(job.clusters) == 1 or recipe.tree.get("resources", "gpus_per_node"):
        return recipe
    sizes = {cluster.gpus_per_node for cluster in job.clusters}
    return Recipe(recipe.tree, sizes.pop()) if len(sizes) == 1 else None
