"""Comparing what each new row compiles to with the job that its recipe was."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...compile.bind.ownership import keys_of
from ...compile.build import Progress, build_jobs, list_points
from ...compile.job import Job
from ...compile.launch.site import Site
from ...compile.launch.srtslurm import missing_facts, srtslurm_of
from ...compile.workspace import Workspace
from ...model.diagnostics import Diagnostic, as_warnings, collecting, errors_in, fault, see
from ...model.point import RowPoint
from ...model.recipe import Recipe
from ...model.secrets import hidden
from ...model.tree import KeyPath
from ...model.values import as_int, dotted
from ..migrate.differences import ABSENT, Difference, classify, differences, with_replacement
from ..migrate.draft import row_of
from .derive import NewRow
from .sources import RULE
from .staging import site_differences, staged_files

_HARMLESS = ("bound", "respelt", "workflow", "old-telemetry")
"""The topics of `classify` under which the job gets what it got, or what it lacked."""
_NAMES = (("model", "path"), ("model", "container"))
_AROUND_THE_SERVER = ("benchmark", "telemetry", "identity")
_JobName = tuple[str, str, object, object, tuple[int, ...]]


class Proof:
    """The jobs of the entries that some rows are in, as the project would compile them."""

    def __init__(self, after: Workspace, root: Path, rows: Sequence[NewRow], progress: Progress) -> None:
        self._root = root
        build = build_jobs(after, list(dict.fromkeys(row.key for row in rows)), progress)
        self._ids = {_name(point): point.id for point in build.points if isinstance(point, RowPoint)}
        self._jobs = {job.point.id: job for job in build.jobs}
        self._errors: dict[str, list[Diagnostic]] = defaultdict(list)
        for error in errors_in(build.diagnostics):
            for id in error.points or ("",):
                self._errors[id].append(replace(error, points=()))
        self._after = after
        self.added_keys: dict[str, None] = {}
        """The keys that the project gives a job beyond those of its recipe."""
        self.remarks: dict[str, None] = {}
        self.warnings: list[Diagnostic] = []

    def renamed(self, before: Workspace) -> Iterator[str]:
        """A sentence for each job of the project whose id grows, to tell it from a new one."""
        keys = {name[0] for name in self._ids} & before.masters.entries.keys()
        for point in list_points(before, sorted(keys))[0] if keys else ():
            if isinstance(point, RowPoint) and (new := self._ids.get(_name(point), point.id)) != point.id:
                yield f"A new row is like that of {point.id}, which becomes {new}."

    def jobs(self, row: NewRow) -> list[Job]:
        return [self._jobs[id] for id in self.ids(row) if id in self._jobs]

    def ids(self, row: NewRow) -> list[str]:
        """The row's jobs. One that is not even listed has an empty id."""
        lengths = (row.scenario.get("isl"), row.scenario.get("osl"))
        return [self._ids.get((row.key, row.reference, *lengths, load), "") for load in row.loads]

    def faults(self, row: NewRow) -> Iterator[Diagnostic]:
        for job in self.jobs(row)[:1]:  # its others differ only in their load
            yield from self._site_faults(row, job)
        for id in self.ids(row):
            errors = (
                self._errors[id] if id else errors_in(self._after.masters.faults(row.key)) or self._errors[""]
            )
            if id in self._jobs and not errors:
                yield from self._differences(row, self._jobs[id])
                continue
            if (
                row.recipe.schema == 1
                and self._after.edition.power_by_default
                and _is_projects_key(errors, row)
            ):
                message = "this project measures every job's power, with keys that the older layout lacks"
                fix = "convert the recipe with srtctl migrate, which srtctl 2.x has"
                yield fault(RULE, message, row.job.tree, fix=fix)
                continue
            for error in errors or [fault(RULE, "it gives no job")]:
                message = f"as a row, the recipe would not compile: {error.message}"
                yield fault(RULE, message, row.job.tree, related=error.related, fix=error.fix)

    def _differences(self, row: NewRow, job: Job) -> Iterator[Diagnostic]:
        point, tree = row_of(job), job.unforced or job.tree
        if job.acceptance:
            self.added_keys["a golden acceptance length"] = None
        for difference in differences(row.job.as_srtctl_reads_it, tree.plain):
            difference = with_replacement(difference, point)
            if not self._is_accounted_for(difference, row, job):
                yield _unproven(difference, row, job)
        before, after = _own_size(row), Recipe(tree, job.recipe.gpus_per_node)
        for role in after.working:
            if (old := before.roles[role.name].gpus) != role.gpus:
                yield _unproven(Difference(role.paths["gpus"], old, role.gpus), row, job)

    def _site_faults(self, row: NewRow, job: Job) -> Iterator[Diagnostic]:
        for cluster in job.clusters:
            site = Site(row_of(job), cluster, job.recipe, self._root)
            findings = as_warnings(missing_facts(job, site))
            with collecting(findings):
                settings = srtslurm_of(site, partition=None)
                self.remarks |= dict.fromkeys(staged_files(row, cluster, settings))
                findings += site_differences(row, cluster, settings)
            self.warnings += (finding for finding in findings if finding.severity != "error")
            yield from errors_in(findings)

    def _is_accounted_for(self, difference: Difference, row: NewRow, job: Job) -> bool:
        path, point = difference.path, row_of(job)
        if path in _NAMES:  # the row has the name, and `site_differences` follows it to the file
            return True
        if path == ("benchmark", "concurrencies") and point.kind != "MF":  # each has a job of its own
            return True
        if difference.old is not ABSENT or difference.new in (None, {}):
            return classify(difference, row.job.original, job) in _HARMLESS
        if _is_size(path, row.recipe):
            return True
        is_bound = any(owned.overlaps(path) for owned in keys_of(point) if not owned.rule)
        if is_bound or path[0] in _AROUND_THE_SERVER:
            self.added_keys[dotted(path[:1] if path[0] == "telemetry" else path)] = None
            return True
        return False


def _is_projects_key(errors: list[Diagnostic], row: NewRow) -> bool:
    """Whether the schema refuses something that the project, and not the recipe, brings."""
    return any(error.rule == "schema" and not row.reference.startswith(error.file) for error in errors)


def _name(point: RowPoint) -> _JobName:
    levels = tuple(point.concurrencies)
    return point.config_key, point.reference.value, point.read("isl"), point.read("osl"), levels


def _own_size(row: NewRow) -> Recipe:
    """The recipe on the nodes of its own `srtslurm.yaml`, which may leave their size to srtctl's default."""
    srtslurm = row.source.srtslurm
    return Recipe(row.job.tree, as_int(srtslurm.tree.read("gpus_per_node"))) if srtslurm else row.recipe


def _is_size(path: KeyPath, recipe: Recipe) -> bool:
    """Whether the key spells out a role's GPUs, which are compared as srtctl works them out."""
    return any(path == role.paths["gpus"] for role in recipe.working)


def _unproven(difference: Difference, row: NewRow, job: Job) -> Diagnostic:
    path = difference.path
    old, new = (value if value is ABSENT else hidden(path, value) for value in difference[1:3])
    message = f"as a row, the job would differ in {difference._replace(old=old, new=new)}"
    fix = "if the second value is right, write it in the recipe or delete the key"
    related = []
    if (node := job.tree.get(*path)) and node.layer == "fragment":
        related, fix = [see("fragment", node)], "if that value is right, write it in the recipe too"
    return fault(RULE, message, row.job.tree.nearest(*path), related=related, fix=fix)
