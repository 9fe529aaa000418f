"""Whether the workers fit what the recipe reserves, and the recipe fits the cluster."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal

from ...catalog.checkpoints.gpus import known_gpu
from ...compile.job import Job
from ...compile.load.sweep import SWEEP
from ...compile.resolve.runners import label_advice
from ...model.cluster import Cluster
from ...model.diagnostics import Related, plural, see
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.topology import nodes
from ...model.topology.shape import sizes_for_ranks, used_gpus
from ...model.tree import Node
from ...model.values import as_int
from ..rule import Finding, NotChecked, error, recipe_rule, row_rule, warning
from ..views.lines import UNKNOWN_NODE, UNKNOWN_SHAPE, shape_of, workers_of

_NO_CLUSTER = NotChecked("the runner label reaches no cluster")
_NO_IDLE_GPUS = "srtctl refuses a data-parallel worker with idle GPUs: give it the product of its sizes"
_MEMORY = re.compile(r"([0-9]{1,18})([KMGT]?)B?", re.IGNORECASE)
_MIB: dict[str, Decimal | int] = {"K": Decimal(1) / 1024, "": 1, "M": 1, "G": 1024, "T": 1024**2}
_REQUESTS = {
    "cpus-per-task": "cpus-per-node",
    "cpus-per-gpu": "cpus-per-node",
    "mem": "available-cpu-dram-mib",
    "mem-per-cpu": "available-cpu-dram-mib",
    "mem-per-gpu": "available-cpu-dram-mib",
}
"""Slurm options, and the cluster fact that bounds each."""


@recipe_rule(
    "worker-gpus",
    reason="""srt-slurm gives a worker its GPUs without reading the engine's parallel sizes. With too few the
    engine stops at start-up. With too many some idle, which is a warning, except that srtctl refuses it for
    data-parallel vLLM once the job has its nodes.""",
    fix="make the role's GPUs per worker equal the product of its parallel sizes",
    example="""
    row: {worker: {}}
    recipe: {roles: {agg: {gpus: 4}}}
    """,
)
def worker_gpus(job: Job) -> Iterator[Finding]:
    for role in job.recipe.working:
        used = used_gpus(role)
        if used is None:
            yield UNKNOWN_SHAPE
        elif not job.knows_node_size and role.stated_gpus is None:
            yield UNKNOWN_NODE
        elif used != role.gpus:
            is_refused = used < role.gpus and _srtctl_lays_out_ranks(role)
            message = (
                f"each {role.name} worker is given {plural(role.gpus, 'GPU')}, but its engine uses {used}"
            )
            at = role.at("nodes" if role.stated_gpus is None else "gpus")
            report = error if used > role.gpus or is_refused else warning
            yield report(message, at, related=shape_of(role), fix=_NO_IDLE_GPUS if is_refused else "")
        elif job.recipe.schema == 1:
            yield from _older_rank_layout(job, role)


def _older_rank_layout(job: Job, role: Role) -> Iterator[Finding]:
    """What srtctl v1.0.68 fails on as it places data-parallel ranks. Sweeps are left to their own rule."""
    sizes = [] if SWEEP in job.composition.tree.entries else sizes_for_ranks(role)
    if not sizes:
        return
    for size in sizes:
        if type(size.value) is str:
            message = "srtctl v1.0.68 cannot lay out data-parallel workers with a size in quotes"
            yield warning(message, size, fix="delete the quotes")
    replica, local = role.size("tp") * role.size("pp"), min(role.gpus, job.recipe.gpus_per_node)
    is_uneven = max(replica, local) % min(replica, local) or role.gpus % local
    if role.option("dp_launch_mode") != "per_gpu" and job.knows_node_size and is_uneven:
        ranks = f"{role.gpus} GPUs, in replicas of {replica},"
        message = f"srtctl v1.0.68 cannot lay out {ranks} on nodes of {local}"
        fix = "fill whole nodes, and make TP x PP a divisor or a multiple of a node's GPUs"
        yield warning(message, sizes[0], related=shape_of(role), fix=fix)


def _srtctl_lays_out_ranks(role: Role) -> bool:
    """Whether srtctl starts the data-parallel ranks. With the vllm frontend, `vllm serve` does."""
    return role.engine.has("data-parallel-launch") and role.size("dp") > 1 and role.recipe.frontend != "vllm"


@recipe_rule(
    "worker-nodes",
    reason="""srtctl lays workers out only after Slurm has granted the nodes, so too few nodes cost a wait in
    the queue. A worker that fills a node takes whole nodes; smaller ones share a node but never span two. A
    node that no worker reaches is a warning.""",
    fix="change the roles' nodes or workers",
    example="""
    row: {worker: {num-worker: 3}}
    recipe: {roles: {agg: {workers: 3}}}
    """,
)
def worker_nodes(job: Job) -> Iterator[Finding]:
    recipe = job.recipe
    if not job.knows_node_size:
        yield UNKNOWN_NODE
        return
    stated = [recipe.tree.read(*role.paths["nodes"]) for role in recipe.working if role.nodes is None]
    if any(count not in (None, "colocate") for count in stated):  # a word that the settings admit
        yield NotChecked("a role's nodes are not a plain number")
        return
    needed, given = nodes.nodes_needed(recipe), nodes.engine_nodes(recipe)
    if needed <= given and not nodes.packing_is_known(recipe):
        yield NotChecked("how srtctl 2.x packs TRT-LLM workers that part-fill a node is not known")
    elif needed != given:
        size = recipe.gpus_per_node
        # Point at the role whose own nodes are furthest from what its workers fill.
        spare = {role: (role.nodes or 0) * size - role.workers * role.gpus for role in recipe.working}
        furthest = min if needed > given else max
        at = furthest(spare, key=lambda role: spare[role]).at("nodes")
        related = map(workers_of, recipe.working)
        message = f"the workers take {plural(needed, 'node')} of {size} GPUs, but the recipe reserves {given}"
        report = error if needed > given else warning
        yield report(message, at, related=related)


@row_rule(
    "runner-label",
    reason="A job for a label that no runner has waits until it is cancelled.",
    fix="use one of the project's labels, or add the cluster",
    example="""
    entry: {runner: h2000}
    """,
)
def runner_label(job: Job, row: RowPoint) -> Iterator[Finding]:
    if job.clusters:
        return
    label, clusters = row.fields["runner"], job.workspace.clusters
    if clusters.labels:
        yield error(f"no cluster has the label {label.value}", label, fix=label_advice(label.value, clusters))
    else:
        yield NotChecked("the project describes no cluster")


@recipe_rule(
    "cluster-gpus",
    reason="""Slurm refuses a job that wants more GPUs on a node than there are, and a recipe for another GPU
    was tuned for other hardware. Asking for fewer GPUs than a node has is fine. A cluster's GPU is its gpu
    key, or else the one in its id.""",
    fix="correct the recipe's resources, or the entry's runner",
    example="""
    recipe: {resources: {gpu_type: b200}}
    """,
)
def cluster_gpus(job: Job) -> Iterator[Finding]:
    if job.row and not job.clusters:
        yield _NO_CLUSTER
    tree, runner = job.tree, _runner(job)
    for cluster in job.clusters:
        stated = tree.get("resources", "gpus_per_node")
        if (stated or job.recipe.schema == 1) and job.recipe.gpus_per_node > cluster.gpus_per_node:
            yield error(
                f"the recipe takes {job.recipe.gpus_per_node} GPUs on each node, "
                f"but {cluster.id} has {cluster.gpus_per_node}",
                stated or tree["resources"],
                related=[see("cluster", cluster.record["gpus-per-node"]), *runner],
            )
        if tree.read("resources", "gpu_type") and not job.point.read("prefill", "hardware"):
            yield from _gpu_type(tree["resources"]["gpu_type"], cluster, runner)


def _runner(job: Job) -> list[Related]:
    return [see("runner", job.row.runner)] if job.row and job.row.runner else []


def _gpu_type(stated: Node, cluster: Cluster, runner: list[Related]) -> Iterator[Finding]:
    own = cluster.record.get("gpu")
    label = own.value if own else cluster.id
    if stated.value.lower() == label.lower():
        return
    ours, theirs = known_gpu(stated.value), known_gpu(label)
    if not own and not (ours and theirs):
        yield NotChecked("the cluster has no gpu key")
    elif ours is None or ours != theirs:
        message = f"the recipe is for {stated.value}, but {cluster.id} has {theirs.name if theirs else label}"
        yield error(message, stated, related=[see("cluster", own or cluster.record), *runner])


@recipe_rule(
    "cluster-capacity",
    reason="""Slurm refuses a request for more CPUs or memory than a node has. Every cluster that the runner
    label reaches is judged, by its cpus-per-node and available-cpu-dram-mib. mem-per-cpu is multiplied
    by the stated cpus-per-task or cpus-per-gpu.""",
    fix='ask for less; mem: "0" takes all of a node\'s memory',
    example="""
    recipe: {sbatch_directives: {cpus-per-task: "200"}}
    cluster: {cpus-per-node: 144}
    """,
)
def cluster_capacity(job: Job) -> Iterator[Finding]:
    for options in _slurm_options(job.recipe):
        for option in filter(_REQUESTS.__contains__, options):
            amount = _amount(option, options[option].value)
            if amount is None:
                yield NotChecked(f"the value of {option} is not an amount")
            elif amount and job.row and not job.clusters:
                yield _NO_CLUSTER
            elif amount:
                for cluster in job.clusters:
                    yield from _within(job, cluster, options, option, amount)


def _slurm_options(recipe: Recipe) -> list[dict[str, Node]]:
    paths = [
        ("sbatch_directives",),
        ("srun_options",),
        *(("roles", name, "srun_options") for name in recipe.roles),
    ]
    return [recipe.tree.entries_at(*path) for path in paths]


def _amount(option: str, text: str) -> Decimal | int | None:
    """Read a Slurm option's value as a count of CPUs or as MiB. None if it is malformed."""
    if option.startswith("cpus"):
        return as_int(text)
    match = _MEMORY.fullmatch(text)
    return int(match[1]) * _MIB[match[2].upper()] if match else None


def _within(
    job: Job, cluster: Cluster, options: dict[str, Node], option: str, amount: Decimal | int
) -> Iterator[Finding]:
    """Report a Slurm option that, summed over one node, asks for more than the cluster's nodes have."""
    limit = cluster.record.get(_REQUESTS[option])
    if limit is None:
        yield NotChecked(f"the cluster has no {_REQUESTS[option]}")
        return
    related = [see("cluster", limit), *_runner(job)]
    gpus, cpus = Recipe(job.tree, cluster.gpus_per_node).gpus_per_node, None
    if option.endswith("-per-gpu"):
        amount *= gpus
    elif option == "mem-per-cpu" and (cpus := _cpus(job.recipe, options, gpus)):
        cpu_count, cpu_line = cpus
        amount *= cpu_count
        related.insert(0, see("CPUs", cpu_line))
    if amount > limit.value:
        unit = "CPUs" if option.startswith("cpus") else "MiB"
        message = f"{option} asks for {round(amount)} {unit} on a node, but {cluster.id} has {limit.value}"
        yield error(message, options[option], related=related)
    elif option == "mem-per-cpu" and cpus is None:
        yield NotChecked("the CPUs that mem-per-cpu counts are left to Slurm")


def _cpus(recipe: Recipe, options: dict[str, Node], gpus: int) -> tuple[int, Node] | None:
    """The least CPUs on a node that these options ask for, or else the job's, and the line that asks."""
    for block in (options, recipe.tree.entries_at("sbatch_directives")):
        for name, times in (("cpus-per-task", 1), ("cpus-per-gpu", gpus)):
            if name in block and (count := as_int(block[name].value)):
                return count * times, block[name]
    return None
