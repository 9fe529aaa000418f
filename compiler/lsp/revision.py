"""A project as an editor has it: the files on disk, under the text of the open buffers."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Literal, NamedTuple, Self

from ..check.run import Report
from ..compile.build import Progress, compile_evals
from ..compile.job import Job
from ..compile.plain.discovery import holds_recipe, is_project_file
from ..compile.reach import build_reached
from ..compile.workspace import Workspace
from ..files.read.files import Folder
from ..files.read.layout import CLUSTERS, is_master
from ..model.diagnostics import CompileError
from ..model.point import Point
from ..model.tree import Node
from ..project import Project
from .disk import BufferedFolder, StampedFolder

FileKind = Literal["master", "recipe", "fragment", "cluster", "other"]


class Reach(NamedTuple):
    """What depends on one file."""

    points: Sequence[Point]
    """Whether or not they compile."""
    jobs: list[Job]
    """Those that compile, and their eval jobs."""

    @property
    def failed(self) -> list[Point]:
        compiled = {job.point.id for job in self.jobs}
        return [point for point in self.points if point.id not in compiled]


class EditorProject(Project):
    """One revision. It shares its parses with those that `edited` makes, so they stay on one thread."""

    folder: Folder

    @classmethod
    def at(cls, root: Path) -> Self:
        named = os.environ.get("SRTSLURM_CONFIG")
        project = cls.open(root, srtslurm=Path(named).absolute() if named else None)
        assert isinstance(project._workspace.files, Folder)
        project.folder = project._workspace.files
        return project

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    def edited(self, buffers: Mapping[str, str], folder: StampedFolder | None = None) -> Self:
        """The project as it is on disk now, with these texts in place of their files."""
        revision, files = copy(self), BufferedFolder(folder or self.folder, buffers)
        revision._workspace = self._workspace.revised(files, is_current=True)
        return revision

    def findings(
        self, keys: Sequence[str] = (), files: Sequence[str] = (), progress: Progress = iter
    ) -> Report:
        """As `check`. A fault that stops all checking, such as a broken baseline, is a finding too."""
        try:
            return self.check(*keys, paths=files, progress=progress)
        except CompileError as error:
            return Report(0, error.diagnostics)

    def reach(self, file: str, keys: Sequence[str] = ()) -> Reach:
        """What depends on a file. With `keys`, only these entries are looked at."""
        try:
            build = build_reached(self._workspace, [file], keys)
        except CompileError:
            return Reach([], [])
        return Reach(build.points, [*build.jobs, *compile_evals(self._workspace, build, [])])

    def kind_of(self, file: str) -> FileKind:
        layout = self._workspace.layout
        if self._workspace.is_plain and not is_project_file(self._workspace, file):
            return "recipe"
        if is_master(file):
            return "master"
        if file == layout.runners or file.startswith(f"{CLUSTERS}/"):
            return "cluster"
        if file.startswith(f"{layout.fragments}/") and not file.startswith(f"{layout.acceptance}/"):
            return "fragment"
        return "recipe" if file.startswith((f"{layout.single_node}/", f"{layout.multi_node}/")) else "other"

    def tree(self, file: str) -> Node | None:
        """A file's contents, or None if it is missing or does not parse."""
        kind = self.kind_of(file)
        with suppress(CompileError):
            document = self._workspace.reader.load(file, "settings" if kind == "other" else kind)
            return document.root if document else None
        return None

    def concerns(self, file: str) -> bool:
        """False for YAML that has nothing to do with infx, which an editor sends too."""
        workspace = self._workspace
        if not workspace.is_plain or is_project_file(workspace, file):
            return True
        try:
            return holds_recipe(workspace.reader, file, [])
        except CompileError:
            return True
