"""What a point, its cluster and its recipe offer to the ownership table. Each value keeps its origin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..compose.layers import NATIVE_CLIENTS
from ..model.cluster import Cluster, node_size
from ..model.point import RowPoint
from ..model.recipe import Recipe
from ..model.speculation import speculation
from ..model.tree import KeyPath, Node
from ..model.values import as_text
from ..model.variables import DEFAULTS

_RESULT_DIR = "/logs/agentic"

Placed = tuple[KeyPath, Node | None]
"""A value and where it goes in the recipe. None removes the key."""


@dataclass(frozen=True)
class Binding:
    point: RowPoint
    clusters: Sequence[Cluster]
    """Those that the point may land on. A power point or a multi-node AgentX point has exactly one."""
    recipe: Recipe

    @property
    def cluster(self) -> Cluster | None:
        return self.clusters[0] if len(self.clusters) == 1 else None

    @property
    def node_size(self) -> int | None:
        return node_size(self.clusters)

    @property
    def native_client(self) -> bool:
        return not self.point.agentic and self.recipe.client in NATIVE_CLIENTS

    def has_mapping(self, *path: str) -> bool:
        node = self.recipe.tree.get(*path)
        return node is not None and node.is_map

    def constant(self, value: Any) -> Node:
        return self.point.fields.giving(value, "binder")

    def text(self, field: str, prefix: str = "") -> Node:
        """One of the row's fields, as a string."""
        node = self.point.fields[field]
        return node.giving(prefix + as_text(node.value))

    def job(self, name: str) -> Node:
        """A variable of the launched job, or the workflow's default for it."""
        return self.point.variables.get(name) or self.constant(DEFAULTS[name])

    def registry_image(self) -> Node:
        image = self.point.fields["image"]
        return image.giving(image.value.replace("#", "/", 1))

    def concurrencies(self) -> Node:
        conc = self.point.fields["conc"]
        return conc if conc.is_list else conc.holding([conc])

    @staticmethod
    def native_length(field: str) -> Callable[[Binding], Node | None]:
        return lambda binding: binding.point.fields[field] if binding.native_client else None

    def chat_template(self) -> Node:
        spec = next(filter(None, map(speculation, self.recipe.roles.values())), None)
        return spec.at.giving("true", "binder") if spec else self.constant("false")

    def result_dir(self) -> Node:
        lane = self.cluster and self.cluster.lane(self.point)
        return (lane and lane.get("agentic-result-dir")) or self.constant(_RESULT_DIR)

    def mounted(self, volumes: Sequence[str], fallback: str) -> Node:
        """Where the container sees the first of these volumes that the job mounts."""
        targets = dict(self.cluster.mounts(self.point)) if self.cluster else {}
        return next((targets[name] for name in volumes if name in targets), None) or self.constant(fallback)
