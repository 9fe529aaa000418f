"""Counting nodes.

Most of this is srtctl's arithmetic: the nodes that it asks Slurm for, and how it lays workers out on them.
The `inferencex_` functions give a point's `node-count` as InferenceX works it out, which may be lower.
"""

import re
from collections.abc import Callable

from ..diagnostics import failure, see
from ..point import RowPoint, width
from ..recipe import Recipe, Role
from ..tree import Node


def worker_gpus(recipe: Recipe) -> int:
    return sum(role.workers * role.gpus for role in recipe.working)


def whole_nodes(gpus: int, gpus_per_node: int) -> int:
    """The nodes that so many GPUs need, rounded up."""
    return -(-gpus // gpus_per_node)


def packs_roles_together(recipe: Recipe) -> bool:
    """Whether vLLM's colocation options apply, so that the roles' `nodes` are ignored."""
    option = (*recipe.engine_path, "allow_prefill_decode_colocation")
    across = (*recipe.engine_path, "allow_prefill_decode_colocation_across_nodes")
    return (
        recipe.engine.has("colocation")
        and recipe.is_on(*option)
        and recipe.shares_engine
        and {"prefill", "decode"} <= {role.name for role in recipe.working}
        and (worker_gpus(recipe) <= recipe.gpus_per_node or recipe.is_on(*across))
    )


def engine_nodes(recipe: Recipe) -> int:
    """The nodes that the workers are given."""
    if not recipe.working:
        return 0
    if packs_roles_together(recipe):
        return whole_nodes(worker_gpus(recipe), recipe.gpus_per_node)
    if recipe.disaggregated:
        return sum(role.nodes or 0 for role in recipe.roles.values() if role.name != "agg")
    return (recipe.roles["agg"].nodes if "agg" in recipe.roles else None) or 1


def job_nodes(recipe: Recipe) -> int:
    """The nodes asked of Slurm."""
    return max(1, engine_nodes(recipe) + recipe.service_nodes) + recipe.dedicated_nodes


def packing_is_known(recipe: Recipe) -> bool:
    """False where srtctl 2.x may let TRT-LLM workers that span nodes share their last one."""
    size = recipe.gpus_per_node
    return recipe.schema == 1 or not any(
        role.engine.has("mpi-launch") and role.gpus > size and role.gpus % size for role in recipe.working
    )


def nodes_needed(recipe: Recipe) -> int:
    """The nodes that the workers take when laid out; a lower bound unless `packing_is_known`."""
    if not packing_is_known(recipe):
        return whole_nodes(worker_gpus(recipe), recipe.gpus_per_node)
    nodes = free = 0
    for role in recipe.working:
        if role.name == "decode" and nodes < engine_nodes(recipe) and not packs_roles_together(recipe):
            free = 0  # decode starts on a node of its own, if one is left
        added, free = _place(role, free)
        nodes += added
    return nodes


def fits(recipe: Recipe) -> bool:
    return nodes_needed(recipe) <= engine_nodes(recipe)


def _place(role: Role, free: int) -> tuple[int, int]:
    """Lay a role's workers out, when the last node so far has `free` GPUs left.

    Returns how many nodes that adds, and how many GPUs are then left on the last one.
    """
    node_gpus, gpus = role.recipe.gpus_per_node, max(role.gpus, 1)
    if gpus >= node_gpus or role.recipe.is_on("resources", "spread_workers"):
        return role.workers * whole_nodes(gpus, node_gpus), 0
    unplaced = role.workers - free // gpus
    if unplaced <= 0:
        return 0, free - role.workers * gpus
    workers_per_node = node_gpus // gpus
    on_last_node = unplaced % workers_per_node or workers_per_node
    return whole_nodes(unplaced, workers_per_node), node_gpus - on_last_node * gpus


def inferencex_count(recipe: Recipe) -> int:
    """The nodes that a schema 2 recipe reserves."""
    if not recipe.roles:
        raise failure(
            "recipe", "the recipe of a disaggregated row has no roles", recipe.tree.nearest("roles")
        )
    for role in recipe.roles.values():
        if role.nodes is None and not role.colocated:
            message = f"roles.{role.name}.nodes must be a number or colocate, for the row's node-count"
            raise failure("recipe", message, role.at("nodes"))
    return sum(role.nodes or 0 for role in recipe.roles.values()) + recipe.extra_nodes


def inferencex_estimate(point: RowPoint, node_size: Callable[[str], int | None], recipe: Recipe) -> int:
    """The nodes that the row's workers fill. `node_size` gives the GPUs in a node of a runner label."""
    total = 0
    for role in ("prefill", "decode"):
        worker = point.fields[role]
        if stated := _stated_nodes(worker, f"{role.upper()}_NODES"):
            total += stated
            continue
        label = worker.read("hardware") or point.read("runner")
        per_node, workers = node_size(label) or recipe.gpus_per_node, worker.read("num-worker")
        gpus = worker.read("gpus-per-worker")
        if gpus and gpus <= per_node:  # such workers never straddle nodes
            total += whole_nodes(workers, per_node // gpus)
        else:
            total += whole_nodes(workers * (gpus or width(worker.plain)), per_node)
    return total


def _stated_nodes(worker: Node, name: str) -> int | None:
    """The number of nodes that a worker's `additional-settings` state under `name`, if they do."""
    items = [item for item in worker.items_at("additional-settings") if item.value.startswith(f"{name}=")]
    for item in items:
        if not re.fullmatch(rf"{name}=0*[1-9][0-9]{{0,8}}", item.value):
            raise failure("master", f"{name} must be an integer above 0", item)
        if item.value != items[0].value:
            raise failure("master", f"{name} is set to two values", item, related=[see("first", items[0])])
    return int(items[0].value.partition("=")[2]) if items else None
