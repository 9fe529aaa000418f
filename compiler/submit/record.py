"""The record of a run: what was asked for, and each attempt to submit a job.

It needs no lock. An entry is a numbered folder that appears whole, by a rename, and a rename onto a folder
that has files fails on every file system. So of two processes that add entry N, one does; the other reads
that entry and decides again. An attempt is entered before srtctl starts, so no job exists without one.
"""

from __future__ import annotations

import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

from ..compile.launch.facts import JobFile
from ..files.write.atomic import create_file, replace_file
from ..model.diagnostics import failure
from ..model.provenance import Provenance, RecipeValue
from ..model.secrets import hidden
from ..model.values import parse_path
from .process import Process

VERSION = 2
"""An entry of version 1 lacks the fields that have defaults here."""
REPLY, PROSE, EXIT = "stdout", "stderr", "exit"
"""The notes beside a submission that the shell which runs srtctl writes."""


@dataclass(frozen=True)
class Traits:
    """What the filters of a sweep see of a job, so that `cancel` selects without the project."""

    texts: dict[str, list[str]]
    """The job's values for each filter that takes globs, by the filter's noun."""
    scenario: str
    lengths: list[int | None]
    multinode: bool
    concurrencies: list[int]


@dataclass(frozen=True)
class PlannedJob:
    id: str
    point: str
    changes: dict[str, Any]
    """As `Choice.changes`."""
    nodes: int | None
    """None if the job did not compile."""
    traits: Traits | None = None
    varied: dict[str, str] = field(default_factory=dict)
    """What `--vary` gave each path."""


@dataclass(frozen=True)
class RunRequest:
    """What one `submit` was asked for, or what one `cancel` took out of the run."""

    jobs: list[PlannedJob]
    max_nodes: int | None
    runner_config: str | None
    canary: bool = False
    project: str | None = None
    """The project's folder."""
    dropped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Submission:
    """One call of srtctl, for one job."""

    id: str
    tag: str
    """Unique, and part of the Slurm job's name and working directory, so that Slurm can be asked for it."""
    folder: str
    """The job's folder, within the run's."""
    outputs: str | None
    """Where srtctl makes the job's output folder, if that is known."""
    nodes: int
    minutes: float | None
    slots: list[int]
    """Which of the run's `max_nodes` it takes."""
    recipe: str
    """A digest of the recipe's values."""
    time: float
    user: int
    process: Process
    slurm_cluster: str | None = None
    """Slurm's own name for the cluster."""
    workers: list[str] = field(default_factory=list)
    """The identities of the job's workers."""
    canaries: list[int] = field(default_factory=list)
    """The numbers of the submissions that must complete first."""


class RunRecord:
    def __init__(self, folder: Path, cluster: str | None) -> None:
        self.folder = folder
        self.cluster = cluster
        self._submissions: dict[int, Submission] = {}
        self._count: int | None = None

    @classmethod
    def find(cls, folder: Path) -> RunRecord | None:
        """The record in a folder, or None if the folder is absent or empty."""
        folder = Path(os.path.realpath(folder))
        with reporting(folder):
            names = [path.name for path in folder.iterdir()] if folder.exists() else []
            if all(name.startswith(".") for name in names):
                return None
            if not (folder / "record/run.json").exists():
                raise failure("output", f"{folder} is not the folder of a run", fix="choose another folder")
        header = _read(folder / "record/run.json")
        if header.get("version") not in range(1, VERSION + 1):
            version = header.get("version")
            message = f"the run in {folder} has version {version}, and this infx reads up to {VERSION}"
            raise failure("output", message, fix="use the infx that started it, or a later one")
        return cls(folder, header.get("cluster"))

    @classmethod
    def open(cls, folder: Path) -> RunRecord:
        record = cls.find(folder)
        if record is None:
            raise failure(
                "output", f"there is no run in {folder}", fix="start one with infx submit --run-dir"
            )
        return record

    @classmethod
    def create(cls, folder: Path, cluster: str | None) -> RunRecord:
        """Start a record, unless there is one by now."""
        if cls.find(folder) is None:
            publish(folder / "record", {"run.json": _json({"version": VERSION, "cluster": cluster})})
        return cls.open(folder)

    def requests(self) -> list[RunRequest]:
        requests = []
        for path in self._entries("requests"):
            values = _read(path / "request.json")
            with _expecting_fields(path / "request.json"):
                values.pop("is_whole_project", None)  # version 1
                for job in values["jobs"]:
                    job["traits"] = job.get("traits") and Traits(**job["traits"])
                values["jobs"] = [PlannedJob(**job) for job in values["jobs"]]
                requests.append(RunRequest(**values))
        return requests

    def jobs(self) -> dict[str, PlannedJob]:
        """Every job of the run, as it was last asked for."""
        jobs: dict[str, PlannedJob] = {}
        for request in self.requests():
            jobs |= {job.id: job for job in request.jobs}
            for id in request.dropped:
                jobs.pop(id, None)
        return jobs

    def add_request(self, request: RunRequest) -> None:
        varied = [(parse_path(path) or (), text) for job in request.jobs for path, text in job.varied.items()]
        has_secret = any(hidden(path, text) != text for path, text in varied)
        file = _json(request)
        self._append("requests", {"request.json": file._replace(mode=0o600) if has_secret else file})

    def count(self) -> int:
        """How many submissions there are so far. They are numbered from 1."""
        if self._count is None:
            self._count = len(self._entries("submissions"))
        while os.path.lexists(self.notes(self._count + 1)):
            self._count += 1
        return self._count

    def submission(self, number: int) -> Submission:
        if number not in self._submissions:
            path = self.notes(number) / "submission.json"
            values = _read(path)
            with _expecting_fields(path):
                values["process"] = Process(**values["process"])
                self._submissions[number] = Submission(**values)
        return self._submissions[number]

    def claim(self, number: int, submission: Submission, provenance: Provenance, mode: int) -> bool:
        """Enter a submission. False if another process has taken that number.

        `mode` is that of the job's own files, whose values the provenance and srtctl's messages repeat.
        """
        files = {
            "submission.json": _json(submission),
            PROSE: JobFile(b"", mode),
            "provenance.json": _json(provenance)._replace(mode=mode),
        }
        is_claimed = publish(self.notes(number), files)
        if not is_claimed:  # a network file system may go on denying the entry to `count`
            self._count = max(self.count(), number)
        return is_claimed

    def provenance(self, number: int) -> Provenance | None:
        """None for a submission of version 1, which kept none."""
        path = self.notes(number) / "provenance.json"
        if not os.path.lexists(path):
            return None
        values = _read(path)
        with _expecting_fields(path):
            values["values"] = [RecipeValue(**value) for value in values["values"]]
            return Provenance(**values)

    def notes(self, number: int) -> Path:
        """The folder for what becomes of a submission."""
        return self.folder / "record/submissions" / str(number)

    def note(self, number: int, name: str) -> str:
        """One such file's text, which is empty if there is none."""
        path = self.notes(number) / name
        with reporting(path), suppress(FileNotFoundError):
            return path.read_text(encoding="utf-8", errors="replace").strip()
        return ""

    def remember(self, number: int, name: str, text: str) -> None:
        """Keep a fact that Slurm will forget. Someone who may only read the run leaves it as it is."""
        if self.note(number, name) == text:
            return
        with suppress(OSError):
            replace_file(self.notes(number) / name, f"{text}\n".encode())

    def cancellations(self) -> int:
        return len(self._entries("cancellations"))

    def add_cancellation(self) -> None:
        self._append("cancellations", {"cancellation.json": _json({"user": os.getuid()})})

    def _append(self, series: str, files: Mapping[str, JobFile]) -> None:
        while not publish(self.folder / "record" / series / str(len(self._entries(series)) + 1), files):
            pass

    def _entries(self, series: str) -> list[Path]:
        folder = self.folder / "record" / series
        with reporting(folder):
            names = [path.name for path in folder.iterdir()] if folder.exists() else []
        last = max((int(name) for name in names if name.isdecimal()), default=0)
        return [folder / str(number) for number in range(1, last + 1)]


def publish(folder: Path, files: Mapping[str, JobFile]) -> bool:
    """Make a folder of these files appear whole. False if there already is one."""
    draft = folder.with_name(f".draft-{secrets.token_hex(8)}")
    with reporting(folder):
        try:
            draft.mkdir(parents=True)
            for name, file in files.items():
                create_file(draft / name, file.data, file.mode)
            draft.rename(folder)
        except OSError as error:
            shutil.rmtree(draft, ignore_errors=True)
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST) and folder.is_dir():
                return False
            raise
        with suppress(OSError):  # not every file system can sync a folder
            descriptor = os.open(folder.parent, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
    return True


@contextmanager
def reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failure("output", f"cannot use {path}: {error.strerror or error}") from None


def _json(record: object) -> JobFile:
    text = json.dumps(record, default=lambda value: vars(value) if is_dataclass(value) else str(value))
    return JobFile(f"{text}\n".encode())


def _read(path: Path) -> dict[str, Any]:
    with reporting(path), _expecting_fields(path):
        return dict(json.loads(path.read_bytes()).items())


@contextmanager
def _expecting_fields(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError):
        fix = "restore it; without it, infx could submit a job twice"
        raise failure("output", f"{path} is damaged", fix=fix) from None
