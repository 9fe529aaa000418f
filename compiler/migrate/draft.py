"""A project that exists only in memory, and compiling one entry of a project."""

from __future__ import annotations

from collections.abc import Mapping

from ..compile import attempt_job, build_jobs
from ..diagnostics import raise_errors
from ..job import Job
from ..load.files import YAML, paths_in
from ..model.point import RowPoint
from ..resolve.points import eval_only
from ..workspace import Workspace

Jobs = list[dict[str, Job]]
"""For each point of an entry, what its `srt-recipe` and any `eval-srt-recipe` compile to."""


class Draft:
    """`Files` over a mapping of paths to text."""

    def __init__(self, contents: Mapping[str, str]) -> None:
        self._contents = contents

    def read(self, path: str) -> bytes | None:
        return self._contents[path].encode() if path in self._contents else None

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        return paths_in(self._contents, folder, recursive=recursive, suffixes=suffixes)


def compile_entry(workspace: Workspace, key: str) -> Jobs:
    """Raises `CompileError` for the faults of this entry, and not for those of others."""
    masters = workspace.masters
    raise_errors(masters.faults(key))
    others = {*masters.diagnostics, *(each for other in masters.entries for each in masters.faults(other))}
    build = build_jobs(workspace, [key])
    raise_errors(each for each in build.diagnostics if each not in others)
    own = [each for each in build.jobs if each.point.config_key == key]
    return [{"srt-recipe": each, **_evaluation(workspace, row_of(each))} for each in own]


def _evaluation(workspace: Workspace, point: RowPoint) -> dict[str, Job]:
    evaluated = eval_only(point)
    if evaluated is None:
        return {}
    compiled, found = attempt_job(workspace, evaluated)
    raise_errors(found)
    assert compiled is not None
    return {"eval-srt-recipe": compiled}


def row_of(job: Job) -> RowPoint:
    """The row of a job that was compiled from a master."""
    assert job.row is not None
    return job.row
