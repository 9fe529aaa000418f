"""A project that exists only in memory, and compiling the entries of a project."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...compile.build import build_jobs, eval_job
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.files import YAML, Files, paths_in, unreadable, whole_file
from ...files.read.parse import decode
from ...files.write.atomic import create_file
from ...files.write.outline import encoded_like
from ...model import limits
from ...model.diagnostics import Diagnostic, collate, errors_in, failure
from ...model.point import RowPoint, key_of

Jobs = list[dict[str, Job]]
"""For each point of an entry, what its `srt-recipe` and any `eval-srt-recipe` compile to."""


class Draft:
    """`Files` over the texts that a migration has made, and the files that it copies as they are."""

    def __init__(self, texts: Mapping[str, str], copies: Mapping[str, bytes]) -> None:
        self.contents = {**copies, **{path: text.encode() for path, text in texts.items()}}
        self.copied = {path: path for path in copies}
        """Where in the old project each file is from that is a copy, or an edited copy."""
        self.links: dict[str, str] = {}

    def read(self, path: str) -> bytes | None:
        return self.contents.get(path)

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        return paths_in(self.contents, folder, recursive=recursive, suffixes=suffixes)

    def text(self, path: str) -> str:
        return decode(path, self.contents[path]).text

    def put(self, path: str, text: str) -> None:
        self.contents[path] = encoded_like(self.contents.get(path, b""), text)

    def copy(self, root: Path, source: str, target: str) -> None:
        """Add a file or a link of the project at `root`, unless its place is taken."""
        if target in self.contents:
            return
        if (root / source).is_symlink():
            self.links[target] = os.path.realpath(root / source)
        else:
            self.contents[target], self.copied[target] = (root / source).read_bytes(), source

    def write(self, folder: Path, modes: Mapping[str, int], root: Path) -> None:
        """A link leads to the copy of what it led to, if there is one. `root` is the old project's."""
        for parent in {(folder / path).parent for path in (*self.contents, *self.links)}:
            parent.mkdir(parents=True, exist_ok=True)
        for path, data in self.contents.items():
            create_file(folder / path, data, modes[path])
        copies = {str(root / source): folder / path for path, source in self.copied.items()}
        for path, target in self.links.items():
            link = folder / path
            if not os.path.lexists(link):
                link.symlink_to(os.path.relpath(copies[target], link.parent) if target in copies else target)


def copies_of(files: Files, paths: Iterable[str]) -> dict[str, bytes]:
    """The bytes of those of the files that exist."""
    copies = {}
    for path in paths:
        try:
            data = files.read(path)
        except (OSError, UnicodeEncodeError) as error:
            raise unreadable(path, error) from None
        if data is not None and len(data) > limits.FILE_BYTES:
            raise failure(
                "limit", f"the file is larger than {limits.FILE_BYTES // 2**20} MB", whole_file(path)
            )
        if data is not None:
            copies[path] = data
    return copies


class Entries(NamedTuple):
    """Each config key is in one of the two."""

    jobs: dict[str, Jobs]
    errors: dict[str, list[Diagnostic]]


def compile_entries(workspace: Workspace, keys: Iterable[str]) -> Entries:
    """Compile the project once, and give each entry its own jobs or its own errors."""
    build = build_jobs(workspace)
    jobs: dict[str, Jobs] = defaultdict(list)
    faults = list(build.diagnostics)
    for job in build.jobs:
        jobs[job.point.config_key].append({"srt-recipe": job, **_evaluation(job, faults)})
    reaching: dict[str, list[Diagnostic]] = defaultdict(list)
    for error in errors_in(faults):
        for key in dict.fromkeys(map(key_of, error.points)):
            reaching[key].append(error)

    result = Entries({}, {})
    for key in keys:
        errors = errors_in(workspace.masters.faults(key)) or collate(reaching[key])
        if not errors and key in build.unfinished.keys:
            errors = _errors_without_a_point(workspace, key)
        if errors:
            result.errors[key] = errors
        else:
            result.jobs[key] = jobs[key]
    return result


def _errors_without_a_point(workspace: Workspace, key: str) -> list[Diagnostic]:
    """Why a row gave no points. Only resolving the entry alone tells whose such an error is."""
    masters = workspace.masters
    others = {*masters.diagnostics, *(fault for other in masters.entries for fault in masters.faults(other))}
    return [error for error in errors_in(workspace.resolver.select([key]).diagnostics) if error not in others]


def _evaluation(job: Job, faults: list[Diagnostic]) -> dict[str, Job]:
    evaluation = eval_job(job.workspace, job.point, faults)
    return {"eval-srt-recipe": evaluation} if evaluation else {}


def row_of(job: Job) -> RowPoint:
    """The row of a job that was compiled from a master."""
    assert job.row is not None
    return job.row
