"""`Binding`: what the entries of the ownership table compute their values from.

Every value is a `Node`, so that a bound key still points at the line of the master or cluster that gave it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...model.cluster import Cluster, node_size, sole_cluster
from ...model.point import RowPoint
from ...model.recipe import Recipe
from ...model.speculation import speculation
from ...model.tree import KeyPath, Node
from ...model.values import as_text
from ...model.variables import DEFAULTS
from ..compose.layers import NATIVE_CLIENTS

_RESULT_DIR = "/logs/agentic"

Placed = tuple[KeyPath, Node | None]
"""A value and where it goes in the recipe. None removes the key."""


@dataclass(eq=False, repr=False)
class Binding:
    """A point, the clusters that it may run on, and the recipe that is being bound for it."""

    point: RowPoint
    clusters: Sequence[Cluster]
    """The clusters that the point may land on. A power point or a multi-node AgentX point has exactly one."""
    recipe: Recipe

    @property
    def cluster(self) -> Cluster | None:
        """The point's cluster, or None unless there is exactly one."""
        return sole_cluster(self.clusters)

    @property
    def node_size(self) -> int | None:
        """The GPUs in a node, or None unless the point's clusters agree on it."""
        return node_size(self.clusters)

    @property
    def native_client(self) -> bool:
        """Whether one of srt-slurm's own clients runs the benchmark. Those take keys, not variables."""
        return not self.point.agentic and self.recipe.client in NATIVE_CLIENTS

    def has_mapping(self, *path: str) -> bool:
        node = self.recipe.tree.get(*path)
        return node is not None and node.is_map

    def constant(self, value: Any) -> Node:
        """A value that the binder itself supplies. Its origin is the row as a whole."""
        return self.point.fields.giving(value, "binder")

    def text(self, field: str, prefix: str = "") -> Node:
        """One of the row's fields, as a string."""
        node = self.point.fields[field]
        return node.giving(prefix + as_text(node.value))

    def job_variable(self, name: str) -> Node:
        """A variable of the launched job, or the workflow's default for it."""
        return self.point.variables.get(name) or self.constant(DEFAULTS[name])

    def registry_image(self) -> Node:
        """The row's image, with enroot's `registry#path` spelt as `registry/path`."""
        image = self.point.fields["image"]
        return image.giving(image.value.replace("#", "/", 1))

    def concurrencies(self) -> Node:
        """The point's concurrencies as a list, even if there is only one."""
        conc = self.point.fields["conc"]
        return conc if conc.is_list else conc.holding([conc])

    @staticmethod
    def native_length(field: str) -> Callable[[Binding], Node | None]:
        """Make the table's function for `isl` or `osl`, which only srt-slurm's own clients get."""
        return lambda binding: binding.point.fields[field] if binding.native_client else None

    def chat_template(self) -> Node:
        """The value of USE_CHAT_TEMPLATE: true if any role speculates."""
        for role in self.recipe.roles.values():
            if spec := speculation(role):
                return spec.at.giving("true", "binder")
        return self.constant("false")

    def result_dir(self) -> Node:
        """Where an AgentX job writes its results: the folder that its lane names, or the default."""
        lane = self.cluster.lane(self.point) if self.cluster else None
        stated = lane.get("agentic-result-dir") if lane else None
        return stated or self.constant(_RESULT_DIR)

    def mounted(self, volumes: Sequence[str], fallback: str) -> Node:
        """Where the container sees the first of these volumes that the job mounts."""
        targets = dict(self.cluster.mounts(self.point)) if self.cluster else {}
        for name in volumes:
            if name in targets:
                return targets[name]
        return self.constant(fallback)
