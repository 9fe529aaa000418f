"""What the rules ask about a job's shape: the GPUs that its workers use, and the row's labels for them."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from math import prod
from typing import Any

from ...data import facts
from ...diagnostics import Related, plural, see
from ...model.cluster import node_size
from ...model.recipe import Recipe, Role, is_passed
from ...model.tree import Node
from ...model.values import as_int
from ..rule import Job, NotChecked

UNKNOWN_SHAPE = NotChecked("the worker's parallel sizes cannot be read from its arguments")
UNKNOWN_NODE = NotChecked("neither the recipe nor one cluster gives the GPUs of a node")


def engine_facts(role: Role) -> dict[str, Any]:
    known: dict[str, Any] = facts("checks")["engines"].get(role.engine, {})
    return known


def _takes_all_gpus(role: Role) -> bool:
    return bool(engine_facts(role).get("takes-all-gpus"))


def size_lines(role: Role) -> dict[str, Node]:
    """The arguments whose product is a worker's GPUs. SGLang's attention DP lies inside its TP."""
    inside_tp = "dp" if role.engine == "sglang" and role.switch("dp-attention") else None
    names = [name for name in engine_facts(role).get("width", ()) if name != inside_tp]
    return {name: node for name in names if (node := role.setting(name))}


def has_unread_size(role: Role) -> bool:
    """Whether a key may be short for a size or switch, and no table says which flag it means."""
    synonyms = role.recipe.synonyms
    return any(
        is_passed(role.args[role.keys[name]].value) and not (synonyms and synonyms(role)(name))
        for name in role.keys.keys() & _abbreviations(role.engine)
    )


@cache
def _abbreviations(engine: str) -> frozenset[str]:
    known = facts("engines").get(engine, {})
    if "file" in known.get("passes", {}):  # its keys are not flags
        return frozenset()
    names = {name for group in known.get("settings", {}).values() for name in group}
    return frozenset(name[:length] for name in names for length in range(1, len(name))) - names


def ratio(count: int, other: int) -> Decimal:
    """A quotient for a message. A size in a row or recipe may be too large for a float."""
    return Decimal(count) / other


def used_gpus(role: Role) -> int | None:
    """The GPUs that one worker's engine uses, if its arguments tell."""
    if has_unread_size(role):
        return None
    if _takes_all_gpus(role):
        return role.gpus
    if "width" not in engine_facts(role) or role.arg(*engine_facts(role).get("sizes-in", ())):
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
    return lines or [see(role.name, role.at("gpus" if _takes_all_gpus(role) else "args"))]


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
    """The recipe, unless the node size that srtctl will use depends on an unknown cluster."""
    recipe = job.recipe
    is_known = recipe.layout == 1 or node_size(job.clusters) or recipe.tree.get("resources", "gpus_per_node")
    return recipe if is_known else None
