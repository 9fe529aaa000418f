"""What a row's `gpus-per-worker` gives each role: its workers, their GPUs and their share of the memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...model.diagnostics import Diagnostic, failure, fault, see
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.tree import KeyPath, Node
from ...model.values import as_int, show
from .context import Binding, Placed

_CONFLICTS_WITH_MEM = ("mem-per-cpu", "mem-per-gpu")


class RoleSize(NamedTuple):
    workers: Node
    gpus: Node


def role_sizes(point: RowPoint) -> dict[str, RoleSize]:
    """The workers and GPUs that the row gives each role, by name. Empty without `gpus-per-worker`."""
    fields = point.fields
    if not point.multinode:
        gpus = fields.get("gpus-per-worker")
        return {"agg": RoleSize(gpus.giving(1), gpus)} if gpus else {}
    is_disaggregated = point.read("disagg", default=point.read("decode", "num-worker"))
    blocks = {"prefill": "prefill", "decode": "decode"} if is_disaggregated else {"agg": "prefill"}
    return {
        role: RoleSize(fields.get(block, "num-worker") or gpus.giving(1), gpus)
        for role, block in blocks.items()
        if (gpus := fields.get(block, "gpus-per-worker"))
    }


def workers(binding: Binding) -> Iterator[Placed]:
    for role, size in _sized_roles(binding):
        yield role.paths["workers"], size.workers


def gpus(binding: Binding) -> Iterator[Placed]:
    for role, size in _sized_roles(binding):
        yield role.paths["gpus"], size.gpus


def _sized_roles(binding: Binding) -> Iterator[tuple[Role, RoleSize]]:
    roles = binding.recipe.roles
    yield from ((roles[name], size) for name, size in role_sizes(binding.point).items() if name in roles)


def size_faults(binding: Binding) -> Iterator[Diagnostic]:
    """Report where the row's sizes cannot be those of the recipe's roles."""
    point, recipe, node_size = binding.point, binding.recipe, binding.node_size
    sizes = role_sizes(point)
    wanted = ["agg"] if "agg" in sizes else ["prefill", "decode"]
    if sizes and list(recipe.roles) != wanted:
        actual = " and ".join(recipe.roles) or "no roles"
        message = f"the row describes {' and '.join(wanted)} workers, but its recipe has {actual}"
        yield fault(
            "role-size", message, point.reference, related=[see("roles", recipe.tree.nearest("roles"))]
        )
    for name, size in sizes.items():
        if not size.workers.value:
            yield fault("role-size", f"a disaggregated row needs at least one {name} worker", size.workers)
        if node_size and size.gpus.value > node_size and size.gpus.value % node_size:
            message = (
                f"a worker of {size.gpus.value} GPUs must fit one node of {node_size}, or fill whole nodes"
            )
            yield fault("role-size", message, size.gpus)


def gpus_per_node(binding: Binding) -> Node | None:
    """The cluster's node size, for a recipe that states none. A recipe may state a smaller one."""
    stated = binding.recipe.tree.get("resources", "gpus_per_node")
    if binding.node_size is None:
        return None
    cluster_size = binding.clusters[0].record["gpus-per-node"]
    if stated is None or stated.value is None:
        return cluster_size.giving(binding.node_size)
    if not 1 <= (as_int(stated.value) or 0) <= binding.node_size:
        message = f"resources.gpus_per_node must be from 1 to {binding.node_size}, not {show(stated.plain)}"
        raise failure("role-size", message, stated, related=[see("cluster", cluster_size)])
    return None


class _Steps(NamedTuple):
    """A role's Slurm steps. Each runs one worker on one node, or one rank where ranks start apart."""

    count_in_all: int
    mib: int
    """The memory of one step."""


def memory_limits(binding: Binding) -> Iterator[Placed]:
    """Give each role a Slurm `mem` limit, and remove any memory option of its own."""
    if binding.cluster is None or binding.recipe.schema == 1:  # schema 1 has no options for a role
        return
    for option in _CONFLICTS_WITH_MEM:
        if node := binding.recipe.tree.get("srun_options", option):
            message = f"srun_options.{option} conflicts with the memory limit that each role gets"
            raise failure("role-size", message, node, key=True, fix="delete it")
    for role in binding.recipe.working:
        options: KeyPath = ("roles", role.name, "srun_options")
        for option in _CONFLICTS_WITH_MEM:
            yield (*options, option), None
        yield (*options, "mem"), _node_memory(binding).giving(f"{_steps(binding, role).mib}M")


def total_memory(binding: Binding, *, only: str | None = None) -> Node | None:
    """The sum of the memory limits in MiB, as text: of all roles, or of the role that `only` names."""
    roles = [role for role in binding.recipe.working if only in (None, role.name)]
    if binding.cluster is None or not roles:
        return None
    steps = [_steps(binding, role) for role in roles]
    return _node_memory(binding).giving(str(sum(step.count_in_all * step.mib for step in steps)))


def decode_memory(binding: Binding) -> Iterator[Placed]:
    """Place the decode role's total memory. Without a decode role, remove any that the recipe states."""
    if binding.cluster and not binding.native_client:
        yield ("benchmark", "env", "INFERENCEX_DECODE_MEMORY_MIB"), total_memory(binding, only="decode")


def _node_memory(binding: Binding) -> Node:
    cluster = binding.cluster
    assert cluster is not None
    memory = cluster.record.get("available-cpu-dram-mib")
    if memory is None or memory.value is None:
        message = f"cluster {cluster.id} has no available-cpu-dram-mib, which the roles' memory limits need"
        raise failure("cluster", message, cluster.record, fix=f"add it to {cluster.sources[0]}")
    return memory


def _steps(binding: Binding, role: Role) -> _Steps:
    """Divide a role into Slurm steps. A step gets the same share of a node's memory as of its GPUs."""
    assert binding.node_size is not None
    step_gpus = max(1, min(role.gpus, _usable_gpus(binding.recipe, binding.node_size)))
    if role.engine.has("data-parallel-launch") and role.option("dp_launch_mode") == "per_gpu":
        step_gpus = max(1, min(step_gpus, role.gpus // role.size("dp")))
    if role.gpus % step_gpus:
        message = f"a worker of {role.gpus} GPUs does not divide into equal steps of {step_gpus}"
        raise failure("role-size", message, role.at("gpus"))
    mib = int(_node_memory(binding).value) * step_gpus // binding.node_size
    return _Steps(role.workers * role.gpus // step_gpus, mib)


def _usable_gpus(recipe: Recipe, node_size: int) -> int:
    return as_int(recipe.tree.read("resources", "gpus_per_node")) or node_size
