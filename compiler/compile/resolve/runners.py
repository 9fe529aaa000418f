"""From a runner label to the clusters that a point may run on."""

from __future__ import annotations

from ...model.cluster import Cluster, node_size
from ...model.diagnostics import CompileError, failure, suggest
from ...model.point import RowPoint
from ...model.tree import Node
from ..load.clusters import PREFIX, Clusters


def candidates(point: RowPoint, clusters: Clusters, chosen: str | None = None) -> list[Cluster]:
    """The clusters that a point may land on: the chosen one, its runner's, or all of its label's."""
    runner, label = point.variables.get("RUNNER_NAME"), point.runner
    if chosen is None and runner and (home := clusters.of_runner(runner.value)):
        return [home]
    reached = clusters.reach(label.value) if label else []
    if chosen is None:
        return reached
    choices = [cluster.id for cluster in reached] or clusters.ids
    if chosen not in choices:
        message = f"{chosen} is not a cluster that this job can run on"
        raise failure("cluster", message, label, fix=suggest(chosen, choices))
    return [clusters[chosen]]


def require_cluster(label: Node, clusters: Clusters, need: str) -> Cluster:
    """The one cluster of a runner label. `need` says, for the error, what requires there to be one."""
    reached = clusters.reach(label.value)
    if len(reached) != 1:
        raise no_cluster(label, clusters, need)
    return reached[0]


def no_cluster(label: Node | None, clusters: Clusters, need: str) -> CompileError:
    """The error for something that needs one cluster, when the runner label does not give one."""
    if label is None:
        message = f"{need} needs a cluster, and neither RUNNER_NAME nor RUNNER_TYPE names one"
        return failure("cluster", message, fix="set RUNNER_TYPE to the row's runner label")
    if reached := [cluster.id for cluster in clusters.reach(label.value)]:
        message = f"{need} needs one cluster, and the label {label.value} spans {', '.join(reached)}"
        fix = f"use a label such as {PREFIX}{reached[0]}, or give infx bind --cluster {reached[0]}"
        return failure("cluster", message, label, fix=fix)
    message = f"{need} needs a cluster, and no cluster has the label {label.value}"
    return failure("cluster", message, label, fix=label_advice(label.value, clusters))


def label_advice(label: str, clusters: Clusters) -> str:
    """Suggest a label in place of one that no cluster has, from those of the same GPU if there are any."""
    same_gpu = [known for known in clusters.labels if _family(known) == _family(label)]
    if PREFIX + label in same_gpu:
        return f"did you mean {PREFIX}{label}?"
    return suggest(label, same_gpu or clusters.labels) or "add a file under clusters/"


def _family(label: str) -> str:
    """The GPU that a label or a cluster's id starts with, such as `h200`."""
    return label.removeprefix(PREFIX).partition("-")[0]


def node_size_of(clusters: Clusters, label: str) -> int | None:
    """The node size that the label's clusters agree on, or else those of its GPU family."""
    reached = clusters.reach(label) or [clusters[id] for id in clusters.ids if _family(id) == _family(label)]
    return node_size(reached)
