"""A run's own copy of what its jobs read from the project, so that no edit changes a job that waits."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import stat
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from ..compile.job import Job
from ..compile.launch.facts import WORKSPACE
from ..compile.launch.job_folder import launch_of
from ..compile.launch.relocation import Mover
from ..files.git.repository import GitError, Repository
from ..files.write.atomic import mode_for_copy
from ..model import limits
from ..model.diagnostics import CompileError, failure
from .record import reporting

COPIES = "project"
"""The folder of a run that holds a copy for each `submit`."""
_LINKED_BYTES = 64 * 2**20
"""A larger file is data that nobody edits in place, so a hard link will do where one can be made."""
_MARKS = ("record/run.json", "pyvenv.cfg", "sbatch_script.sh")
"""A folder with one of these is a run, a Python environment of the login node, or an earlier job's output."""
_IN_WORKSPACE = re.compile(rf"{WORKSPACE}/([\w./+@-]+)")


class Reads:
    """Gathers what jobs read from the project. What git ignores is data or a cache, and stays where it is."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths: set[Path] = set()
        self.named: set[Path] = set()
        """What a recipe names in the workspace. A container has no other way to it, so it is copied."""
        self.data: set[Path] = set()
        """Checkpoints, images and outputs."""

    def note(self, text: str) -> str:
        """A `Mover` that only takes note."""
        path = _inside(self.root, text)
        # An empty folder is a place to write to.
        if path and self.ignored.isdisjoint([path, *path.parents]) and _has_content(path):
            self.paths.add(path)
        return text

    def note_job(self, job: Job) -> None:
        settings = launch_of(job, self.root, move=self.note).settings
        texts = f"{job.tree.plain} {job.point.environment()}"
        # What earlier jobs left in the result folder would pass for this job's.
        results = _IN_WORKSPACE.findall(str(_variables(job).get("RESULT_DIR")))
        self.named.update(self.root / name for name in _IN_WORKSPACE.findall(texts) if name not in results)
        places = [
            job.tree.read("model", "path"),
            job.tree.read("model", "container"),
            settings.read("output_dir"),
        ]
        for table in ("model_paths", "containers"):
            places += settings.read(table, default={}).values()
        self.data.update(self.root / str(place) for place in (*places, *results) if place)

    @cached_property
    def ignored(self) -> set[Path]:
        """A folder stands for all that it holds. There is none outside git, or if it ignores the project."""
        with suppress(CompileError, GitError):
            repository, _ = Repository.around(self.root)
            listed = repository.ask(
                "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
            )
            return {self.root / name for name in listed.split("\0")} - {self.root}
        return set()


class ProjectCopy:
    def __init__(self, reads: Reads, run: Path) -> None:
        """Make the copy, if any job reads from the project."""
        self._root, self._paths = reads.root, reads.paths
        self._folder = run / COPIES / secrets.token_hex(4)
        self._on_the_way = {folder for path in reads.paths for folder in path.parents}
        named = {folder for path in reads.named for folder in (path, *path.parents)}
        self._left_out = ((reads.ignored | reads.data) - named - reads.paths) if reads.paths else set()
        self._bytes = 0
        if not reads.paths:
            return
        try:
            self._folder.parent.mkdir(exist_ok=True)
            is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in self._root.parents)
            self._copy_folder(self._root, self._folder, is_whole=False, mask=0o777 if is_reachable else 0o700)
        except OSError as error:
            shutil.rmtree(self._folder, ignore_errors=True)
            message = f"cannot copy the project into the run: {error.filename}: {error.strerror}"
            fix = "move what no job needs out of the project, or have git ignore it"
            raise failure("output", message, fix=fix) from None

    def mover(self, job: Job) -> Mover:
        """What leads a job into the copy. One that writes to a fixed place there gets a copy of its own."""
        folder = self._folder
        if self._root in self._paths and _writes_to_workspace(job):
            folder = folder.with_name(secrets.token_hex(4))
            with reporting(folder):
                shutil.copytree(self._folder, folder, symlinks=True, copy_function=_link_or_copy)
        return partial(self._move, folder)

    def _move(self, folder: Path, text: str) -> str:
        path = _inside(self._root, text)
        if path is None or path not in self._paths:
            return text
        # A trailing slash lets one folder be mounted at two places.
        return f"{folder / path.relative_to(self._root)}{'/' if text.endswith('/') else ''}"

    def _copy_folder(self, source: Path, target: Path, *, is_whole: bool, mask: int = 0o777) -> None:
        is_whole = is_whole or source in self._paths
        target.mkdir(mode=0o700)  # until each file in it has its own permissions
        for path in source.iterdir():
            is_wanted = path in self._paths or path in self._on_the_way
            if not is_wanted and (not is_whole or path.name == ".git" or path in self._left_out):
                continue
            status = path.stat() if is_wanted else path.lstat()
            if stat.S_ISLNK(status.st_mode):
                (target / path.name).symlink_to(self._link_text(path))
            elif stat.S_ISREG(status.st_mode):
                self._copy_file(path, target / path.name, status)
            elif stat.S_ISDIR(status.st_mode) and (
                is_wanted or not any((path / mark).exists() for mark in _MARKS)
            ):
                self._copy_folder(path, target / path.name, is_whole=is_whole)
        target.chmod(mode_for_copy(source.stat(), target.stat().st_gid) & mask | stat.S_IRWXU)

    def _copy_file(self, source: Path, target: Path, status: os.stat_result) -> None:
        if status.st_size > _LINKED_BYTES:
            with suppress(OSError):
                target.hardlink_to(source)
                return
        self._bytes += status.st_size
        if self._bytes > limits.COPIED_BYTES:
            raise OSError(0, f"with this, the copy is over {limits.COPIED_BYTES // 2**30} GiB", source)
        shutil.copyfile(source, target)
        target.chmod(mode_for_copy(status, target.stat().st_gid) & 0o777)

    def _link_text(self, link: Path) -> str:
        """A link into the project leads into the copy, and any other to where it led."""
        destination = os.path.normpath(link.parent / link.readlink())
        return os.path.relpath(destination, link.parent) if _inside(self._root, destination) else destination


def _variables(job: Job) -> dict[str, object]:
    """Those that the job's client gets."""
    stated = job.tree.read("environment", default={}) | job.tree.read("benchmark", "env", default={})
    return {**job.point.environment(), **stated}


def _writes_to_workspace(job: Job) -> bool:
    """Evals do, and a client whose result folder is there."""
    variables = _variables(job)
    is_eval = (
        str(variables.get("RUN_EVAL")).lower() == "true" or job.tree.read("benchmark", "type") == "lm-eval"
    )
    return is_eval or str(variables.get("RESULT_DIR")).startswith(WORKSPACE)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def _inside(root: Path, text: str) -> Path | None:
    path = Path(os.path.normpath(text))
    return path if path.is_relative_to(root) else None


def _has_content(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() or any(path.iterdir())
    return False
