"""Every job that an edit may change, to compare with what it is after the edit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from ..compile.build import Progress, build_jobs, compile_evals
from ..compile.job import Job
from ..compile.load.master_rules import REFERENCES, is_on
from ..compile.load.recipes import split_reference
from ..compile.resolve.points import eval_only
from ..compile.workspace import Workspace
from ..model.diagnostics import stoppers_in
from ..model.globs import file_of_key
from ..model.point import RowPoint
from ..model.tree import Node
from ..review.changes import ValueChange, changes

JobKey = tuple[str, bool]
"""A point's id, and whether the job is its eval job."""
View = Callable[[Job, Node], Node]
"""Takes a job as it was, and its recipe from before or after an edit. Returns what must not differ."""


class Uses:
    """The jobs of a workspace, eval jobs included, and the files whose edits they cannot vouch for.

    With `among`, only these entries are compiled, and the caller must know that no other reads what it edits.
    """

    def __init__(self, workspace: Workspace, among: Sequence[str] = (), progress: Progress = iter) -> None:
        self.workspace = workspace
        self.among = among
        self.build = build_jobs(workspace, among, progress)
        faults = list(self.build.diagnostics)
        every_job = [*self.build.jobs, *compile_evals(workspace, self.build, faults)]
        self.jobs: dict[JobKey, Job] = {
            (job.point.id, bool(job.row and job.row.is_eval)): job for job in every_job
        }
        self.stoppers = stoppers_in(faults)

    def differences(self, after: Uses, view: View) -> Iterator[tuple[Job, ValueChange | None]]:
        """Each value of a job or its row that differs in `after`. None if the job no longer compiles."""
        for key, job in self.jobs.items():
            if result := after.jobs.get(key):
                found = changes(view(job, job.tree), view(job, result.tree))
                yield from ((job, each) for each in (*found, *changes(job.point.fields, result.point.fields)))
            else:
                yield job, None

    def is_unjudged(self, file: str) -> bool:
        """Whether something that does not compile may read a recipe or a fragment."""
        if self._is_partly_unknown or file in self.unjudged_recipes:
            return True
        return bool(self.unjudged_recipes) and file.startswith(f"{self.workspace.layout.fragments}/")

    @cached_property
    def _is_partly_unknown(self) -> bool:
        """Whether there are entries of which not even the recipes are known."""
        return self.build.unfinished.may_hide_keys or any(
            not entry.get("srt-recipe-dir") for entry in self._unlisted_entries
        )

    @property
    def _unlisted_entries(self) -> list[Node]:
        keys = () if self.workspace.is_plain else self.build.unfinished.unlisted_keys
        return [self.workspace.masters.entries[key] for key in keys]

    @cached_property
    def unjudged_recipes(self) -> set[str]:
        """The recipe files of what gives no job."""
        references = []
        for point in self.build.points:
            if point.id in self.build.unfinished.ids:
                references.append(point.reference)
            evaluation = eval_only(point) if isinstance(point, RowPoint) else None
            if evaluation and (point.id, True) not in self.jobs:
                references.append(evaluation.reference)
        files = {split_reference(reference.value)[0] for reference in references}
        if self.workspace.is_plain:
            return files | set(map(file_of_key, self.build.unfinished.unlisted_keys))
        return files.union(*map(self._named_files, self._unlisted_entries))

    def _named_files(self, entry: Node) -> Iterator[str]:
        """The recipe files that an unchecked entry names."""
        folder = self.workspace.layout.recipes(multinode=is_on(entry, "multinode"))
        for path, node in entry.walk():
            if path and path[-1] in REFERENCES:
                yield f"{folder}/{entry.read('srt-recipe-dir')}/{split_reference(str(node.plain))[0]}"


def files_of(job: Job) -> list[str]:
    return [job.composition.recipe.file, *(fragment.file for fragment in job.composition.fragments)]
