"""A point on its cluster, as the parts of `srtslurm.yaml` see it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from posixpath import expanduser

from ..diagnostics import Diagnostic, fault
from ..model.cluster import Cluster, matching
from ..model.point import RowPoint
from ..model.recipe import Recipe
from ..model.tree import Node


@dataclass
class Site:
    point: RowPoint
    cluster: Cluster
    recipe: Recipe
    root: Path
    """The project's folder."""
    warnings: list[Diagnostic] = field(default_factory=list)

    @property
    def slurm(self) -> Node:
        return self.cluster.record.get("slurm") or self.cluster.record.giving({})

    @property
    def srt(self) -> Node:
        return self.cluster.srt() or self.slurm.giving({})

    def setting(self, name: str) -> Node | None:
        """One of the row's `additional-settings`, or the job's variable of that name."""
        return self.point.settings.get(name) or self.point.variables.get(name)

    def single_node_rule(self, key: str) -> Node | None:
        """A setting from the first of the cluster's `single-node` rules that matches and has it."""
        for rule in matching(self.cluster.record.items_at("single-node"), self.point):
            if rule.get(key) and self.point.concurrencies[0] >= rule.read("min-conc", default=1):
                return rule[key]
        return None

    def volume_path(self, name: str, named_by: Node) -> str:
        return expanduser(str(self.cluster.volume(name, named_by).read("path")))

    def warn(self, message: str, at: Node, fix: str = "") -> None:
        self.warnings.append(fault("job-folder", message, at, fix=fix, severity="warning"))
