"""Which cluster a point runs on, and how many nodes it takes there."""

from __future__ import annotations

import re

from ..diagnostics import CompileError, failure, see, suggest
from ..load.clusters import PREFIX, Clusters
from ..model.cluster import Cluster, node_size
from ..model.point import Point, width
from ..model.recipe import Recipe
from ..model.tree import Node


def candidates(point: Point, clusters: Clusters, chosen: str | None = None) -> list[Cluster]:
    """The clusters that a point may land on: the chosen one, its runner's, or all of its label's."""
    runner, label = point.job.get("RUNNER_NAME"), point.fields.get("runner")
    if chosen is None and runner and (home := clusters.of_runner(runner.value)):
        return [home]
    reached = clusters.reach(label.value) if label else []
    if chosen is None:
        return reached
    choices = [cluster.id for cluster in reached] or clusters.ids
    if chosen not in choices:
        message = f"{chosen} is not a cluster that this point can run on"
        raise failure("cluster", message, label, fix=suggest(chosen, choices))
    return [clusters[chosen]]


def require_cluster(label: Node, clusters: Clusters, need: str) -> Cluster:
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
    """What to write for a label that no cluster has. A label of another GPU is no near miss."""
    kin = [each for each in clusters.labels if _family(each) == _family(label)]
    if PREFIX + label in kin:
        return f"did you mean {PREFIX}{label}?"
    return suggest(label, kin or clusters.labels) or "add a file under clusters/"


def _family(label: str) -> str:
    return label.removeprefix(PREFIX).partition("-")[0]


def counted_nodes(recipe: Recipe) -> int:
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


def estimated_nodes(point: Point, clusters: Clusters, recipe: Recipe) -> int:
    """The nodes that the row's workers fill, as InferenceX estimates them."""
    total = 0
    for role in ("prefill", "decode"):
        worker = point.fields[role]
        if stated := _stated_nodes(worker, f"{role.upper()}_NODES"):
            total += stated
            continue
        label = worker.read("hardware") or point.read("runner")
        per_node, workers = _gpus_per_node(label, clusters) or recipe.gpus_per_node, worker.read("num-worker")
        gpus = worker.read("gpus-per-worker")
        if gpus and gpus <= per_node:  # such workers never straddle nodes
            total += -(-workers // (per_node // gpus))
        else:
            total += -(-workers * (gpus or width(worker.plain)) // per_node)
    return total


def _stated_nodes(worker: Node, name: str) -> int | None:
    items = [item for item in worker.items_at("additional-settings") if item.value.startswith(f"{name}=")]
    for item in items:
        if not re.fullmatch(rf"{name}=0*[1-9][0-9]{{0,8}}", item.value):
            raise failure("master", f"{name} must be an integer above 0", item)
        if item.value != items[0].value:
            raise failure("master", f"{name} is set to two values", item, related=[see("first", items[0])])
    return int(items[0].value.partition("=")[2]) if items else None


def _gpus_per_node(label: str, clusters: Clusters) -> int | None:
    """The node size that the label's clusters agree on, or else those of its GPU family."""
    reached = clusters.reach(label) or [clusters[id] for id in clusters.ids if _family(id) == _family(label)]
    return node_size(reached)
