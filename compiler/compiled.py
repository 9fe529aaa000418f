"""What the pipeline makes of one point."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from .bind.fingerprint import fingerprint
from .compose.layers import Composition
from .model.cluster import Cluster
from .model.point import Point
from .model.recipe import Recipe
from .model.tree import Node


@dataclass(frozen=True, eq=False)
class Compiled:
    point: Point
    clusters: list[Cluster]
    """Every cluster that the point's runner label reaches."""
    composition: Composition
    recipe: Recipe
    """The bound recipe; `recipe.tree` holds its values and their origins."""
    template: Node
    """The composed recipe with any `--set`, and its expressions as written."""
    acceptance: Node | None
    """The golden acceptance length, if one was forced."""

    @property
    def cluster(self) -> Cluster | None:
        return self.clusters[0] if len(self.clusters) == 1 else None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.point, self.template, self.acceptance)
