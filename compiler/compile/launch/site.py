"""A point on its cluster, as the parts of `srtslurm.yaml` see it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from posixpath import expanduser

from ...model.cluster import Cluster
from ...model.diagnostics import Diagnostic, failure, fault
from ...model.point import RowPoint
from ...model.recipe import Recipe
from ...model.tree import Node
from ..compose.evaluate import fabric_value, whole_reference
from ..job import Job
from ..resolve.runners import no_cluster


@dataclass(eq=False, repr=False)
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

    @property
    def has_telemetry(self) -> bool:
        return self.recipe.is_on("telemetry", "enabled")

    @property
    def is_exclusive(self) -> bool | None:
        """Whether the job takes whole nodes. None where the cluster should say and does not."""
        if self.point.multinode:
            exclusive: bool | None = self.slurm.read("exclusive")
            return exclusive
        return bool(self.srt.read("single-node-exclusive", default=True))

    def setting(self, name: str) -> Node | None:
        """One of the row's `additional-settings`, or the job's variable of that name."""
        return self.point.settings.get(name) or self.point.variables.get(name)

    def volume_path(self, name: str, named_by: Node) -> str:
        return expanduser(str(self.cluster.volume(name, named_by).read("path")))

    def variables(self, *path: str) -> dict[str, str]:
        """A mapping of variables in the cluster's record, with `@fabric` references resolved."""
        values = {}
        for name, node in self.cluster.record.entries_at(*path).items():
            if not is_variable_name(name):
                raise failure("cluster", f"{name} is not a variable's name", node, key=True)
            if "@fabric." in node.value:
                node = fabric_value(whole_reference(node)[2], [self.cluster], node)
            values[name] = node.value
        return values

    def warn(self, message: str, at: Node, fix: str = "") -> None:
        self.warnings.append(fault("job-folder", message, at, fix=fix, severity="warning"))


def site_of(job: Job, row: RowPoint, root: Path) -> Site:
    if job.cluster is None:
        raise no_cluster(row.runner, job.workspace.clusters, "srtslurm.yaml")
    return Site(row, job.cluster, job.recipe, root)


def is_variable_name(name: str) -> bool:
    return name.isidentifier() and name.isascii()
