"""A job: the unit that is compiled, checked, compared and submitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..catalog.flags.names import Names
from ..model.cluster import Cluster, node_size, sole_cluster
from ..model.diagnostics import Diagnostic
from ..model.memo import cached_property
from ..model.point import Point, RowPoint
from ..model.recipe import Recipe, Role
from ..model.tree import Node
from .bind.fingerprint import fingerprint
from .compose.layers import Composition
from .workspace import Workspace


class Workload(NamedTuple):
    """The load that the benchmark client sends. What is not stated is None or empty."""

    agentic: bool
    isl: Node | None
    osl: Node | None
    concurrencies: list[Node]
    """One node for each concurrency, holding an integer."""


@dataclass(eq=False, repr=False)
class Job:
    """One complete recipe that srtctl would load, and where it came from. It is never changed."""

    workspace: Workspace
    point: Point
    composition: Composition
    tree: Node
    """The bound recipe's values with their origins."""
    template: Node
    """The composed recipe with any `--set`, and its expressions as written."""
    model: Node
    image: Node
    """The image that the workers run, or the one that `check --image` previews."""
    workload: Workload | None
    """None for an eval job, whose load is the eval's own."""
    clusters: list[Cluster]
    """Every cluster that the job may land on."""
    acceptance: Node | None = None
    """The golden acceptance length, if one was forced."""
    unforced: Node | None = None
    """`tree` before the golden curves had their say, if they had one."""
    with_defaults: Node | None = None
    """For a plain recipe, `tree` with the defaults of the user's `srtslurm.yaml`, which are not emitted."""
    doubts: Sequence[Diagnostic] = ()
    """What only some srtctl revisions would load, for `check` to warn of."""

    @property
    def loaded(self) -> Node:
        """The recipe as srtctl has it after loading."""
        return self.with_defaults or self.tree

    @cached_property
    def row(self) -> RowPoint | None:
        """The master row behind the job. A plain recipe has none."""
        return self.point if isinstance(self.point, RowPoint) else None

    @property
    def cluster(self) -> Cluster | None:
        return sole_cluster(self.clusters)

    @cached_property
    def recipe(self) -> Recipe:
        """The recipe as its engine reads it, so that an argument may be spelt by any alias or prefix."""
        return Recipe(
            self.loaded, node_size(self.clusters), self.workspace.catalog.synonyms(self.image.value)
        )

    @cached_property
    def knows_node_size(self) -> bool:
        """False where the GPUs of a node, as srtctl will count them, depend on an unknown cluster."""
        stated = self.loaded.get("resources", "gpus_per_node")
        return bool(self.recipe.schema == 1 or node_size(self.clusters) or stated)

    @property
    def setup_script(self) -> Node | None:
        """The script that runs before the engine, if any. It may patch the engine, so no table is certain."""
        script = self.tree.get("setup_script")
        return script if script and script.value else None

    @property
    def files(self) -> set[str]:
        """The project's files that the bound recipe takes values from."""
        files = {self.composition.recipe.file, *(fragment.file for fragment in self.composition.fragments)}
        files.update(file for cluster in self.clusters for file in cluster.sources)
        if self.row and self.row.fields.line:  # a row from a job's variables has no master
            files.add(self.row.fields.source.file)
        if self.row:
            files.update(rule.source.file for rule in self.row.edition.bindings)
        return files

    def image_of(self, role: Role) -> Node:
        return role.container or self.image

    def flag_names(self, role: Role) -> Names:
        return self.workspace.catalog.flag_names(role, self.image.value)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.row, self.template, self.acceptance, self.tree)


class Attempt(NamedTuple):
    """The result of compiling one point."""

    job: Job | None
    """The job, if its recipe is one that srtctl would load. There may be errors even then."""
    diagnostics: list[Diagnostic]
