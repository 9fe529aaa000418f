"""The folder that srtctl makes for a job: its recipe, its logs, and how the job ended."""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from ..compile.launch.facts import RECIPE, WORKSPACE
from ..files.read.files import unreadable
from ..files.read.layout import SRTSLURM
from ..files.read.parse import parse
from ..model import limits
from ..model.diagnostics import Diagnostic, collecting
from ..model.provenance import Provenance
from ..model.recipe import Recipe
from ..model.secrets import secrets_in
from ..model.topology.nodes import job_nodes
from ..model.tree import KeyPath, Node, Source, drop, put
from ..model.values import as_int, dotted, parse_path

_EDGE_BYTES = 2**18
"""srtctl may log this much after Slurm has said why it stops the job."""
_DEPTH = 3
"""How far below a folder its jobs are sought."""
MOUNTS = ("extra_mount", "container_mounts")
_RELOCATED = (*MOUNTS, "host_setup")
_CLOSING_BANNER = re.compile(r"\n(?:\S+ )?Sweep (completed successfully|failed).*(?:\s+End: (.*))?")
_STOPPED = re.compile(r"\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+ ([^*\n]*)")
_OPENING = re.compile(r"\n(?:Job ID|Config|Start): ")
"""With these each attempt begins. Some clusters append a requeued job's log to that of the attempt before."""
_START = re.compile(r"^Start: (.*)", re.MULTILINE)


class SourceLine(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class JobFolder:
    """One job's files. What cannot be read goes to `faults`, and the rest is still told.

    `path` is None for a job that has no folder. A job of `infx submit` also has the folder that it was
    `submitted_from`, and a `provenance`.
    """

    def __init__(
        self, path: Path | None, submitted_from: Path | None = None, provenance: Provenance | None = None
    ) -> None:
        self.path = path
        self.provenance = provenance
        self._submitted_from = submitted_from
        self.faults: list[Diagnostic] = []

    @cached_property
    def recipe(self) -> Recipe:
        """The recipe that ran. It is empty if there is none."""
        file = None
        if self._submitted_from:
            file = self._submitted_from / RECIPE
        elif self.path:  # for a variant, config.yaml is the whole bundle
            variants = (name for name in self._names if name.startswith("config_") and name.endswith(".yaml"))
            file = self.path / next(variants, "config.yaml")
        tree = self._mapping(file)
        if tree.get("resources", "gpus_per_node"):
            return Recipe(tree)
        node_size = self._resolved("resources", "gpus_per_node") or self._settings.read("gpus_per_node")
        return Recipe(tree, as_int(node_size))

    @cached_property
    def written(self) -> Node:
        """The recipe as the project has it. A run points these keys at its own copy of the project."""
        tree = self.recipe.tree
        if self.provenance is None or tree.entries.keys().isdisjoint(_RELOCATED):
            return tree
        for key in _RELOCATED:
            tree = drop(tree, [key])
        for value in self.provenance.values:
            if value.path.startswith(_RELOCATED) and (path := parse_path(value.path)):
                tree = put(tree, path, tree.giving(value.value))
        return tree

    @property
    def secrets(self) -> list[str]:
        """The recipe's, which a log may repeat without their names."""
        return secrets_in(self.recipe.tree.source.text)

    @property
    def name(self) -> str:
        return str(self.recipe.tree.read("name", default=""))

    @property
    def gpu(self) -> str:
        stated = self.recipe.tree.read("resources", "gpu_type") or self._resolved("resources", "gpu_type")
        return str(stated or (self.provenance.labels.get("runner", "") if self.provenance else ""))

    @property
    def image(self) -> str:
        """This and the checkpoint are as the job got them from its cluster. Empty if that is not known."""
        return self.provenance.image if self.provenance else self._resolved("model", "container")

    @property
    def checkpoint(self) -> str:
        return self.provenance.checkpoint if self.provenance else self._resolved("model", "path")

    @cached_property
    def logs(self) -> list[Path]:
        if self.path is None:
            return []
        folder = self.path / "logs"
        return [folder / name for name in self.listing(folder) if name.endswith((".out", ".log", ".err"))]

    @cached_property
    def sweep_log(self) -> Path | None:
        return next((log for log in self.logs if log.name.startswith("sweep_")), None)

    def variable(self, name: str) -> str | None:
        """One of the client's variables, if the recipe sets it."""
        tree = self.recipe.tree
        value = tree.read("benchmark", "env", name, default=tree.read("environment", name))
        return None if value is None else str(value)

    @cached_property
    def concurrencies(self) -> list[int]:
        """Those that the job was to measure, as far as that is known."""
        stated = self.variable("CONC_LIST") or self.variable("CONC") or ""
        labelled = self.provenance.labels.get("conc") if self.provenance else None
        sources = (
            self.recipe.concurrencies,
            re.findall(r"\d{1,9}", stated),
            labelled if isinstance(labelled, list) else [labelled],
        )
        return next(filter(None, (list(filter(None, map(as_int, source))) for source in sources)), [])

    @property
    def lengths(self) -> tuple[int | None, int | None]:
        isl, osl = (
            as_int(self.recipe.tree.read("benchmark", name) or self.variable(name.upper()))
            for name in ("isl", "osl")
        )
        return isl, osl

    @cached_property
    def mounts(self) -> dict[str, str]:
        """The host's folder for each folder of the container, but for `/logs`."""
        tree = self.recipe.tree
        pairs = [(host, node.value) for host, node in self._settings.entries_at("default_mounts").items()]
        if self.provenance:
            pairs += [(host, inside) for inside, host in self.provenance.mounts.items()]
        specs = (f"{item.value}:".split(":") for item in tree.items_at("extra_mount"))
        pairs += [(host, inside) for host, inside, *_ in specs]
        pairs.append((tree.read("environment", "INFMAX_WORKSPACE"), WORKSPACE))
        pairs += [(host, node.value) for host, node in tree.entries_at("container_mounts").items()]
        own = {"{log_dir}": f"{self.path}/logs", "{job_id}": self.path.name if self.path else ""}
        mounts = {}
        for host, inside in pairs:
            if host and inside:
                host = re.sub(r"\{log_dir\}|\{job_id\}", lambda match: own[match[0]], str(host))
                mounts[str(inside).rstrip("/")] = os.path.expandvars(host)
        return mounts

    @cached_property
    def logged_state(self) -> str:
        """How the job ended, by its own log: `completed`, `failed`, `cancelled` or `unknown`."""
        return closing_state(self._edges[1]) or "unknown"

    @cached_property
    def logged_seconds(self) -> float | None:
        """How long its last attempt ran, by the dates in its log."""
        head, tail = self._edges
        starts, end = (
            _START.findall(tail) or _START.findall(head),
            _CLOSING_BANNER.search(_last_attempt(tail)),
        )
        with suppress(ValueError):
            if starts and end and end[2]:
                return max(0.0, (_date(end[2]) - _date(starts[-1])).total_seconds())
        return None

    @property
    def allocated_gpus(self) -> int | None:
        if self.provenance:
            return self.provenance.gpus
        return job_nodes(self.recipe) * self.recipe.gpus_per_node if self.recipe.working else None

    def source_of(self, path: KeyPath) -> SourceLine | None:
        """The line that set a value, or the first value of a block. None if the recipe does not have it."""
        node = self.written.get(*path)
        if node is None:
            return None
        if not self.provenance:
            return SourceLine(node.source.file, node.key_line or node.line)
        inner = next((inner for inner, part in node.walk(path) if not part.entries), path)
        enclosing = (dotted(inner[:length]) for length in range(len(inner), 0, -1))
        return next((self._sources[name] for name in enclosing if name in self._sources), None)

    def listing(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder))  # noqa: PTH208 - several times as fast as iterdir
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.cannot_read(folder, error)
            return []

    def cannot_read(self, path: Path, error: OSError) -> None:
        self.faults += unreadable(str(path), error).diagnostics

    @cached_property
    def _names(self) -> list[str]:
        return self.listing(self.path) if self.path else []

    @cached_property
    def _sources(self) -> dict[str, SourceLine]:
        values = self.provenance.values if self.provenance else []
        return {value.path: SourceLine(value.file, value.line) for value in values}

    @cached_property
    def _metadata(self) -> Node:
        """What srtctl resolved. It only fills in what the recipe leaves to the cluster."""
        name = next((name for name in self._names if re.fullmatch(r"\d+\.json", name)), None)
        return self._mapping(self.path / name if self.path and name else None)

    def _resolved(self, *path: str) -> str:
        return str(self._metadata.read(*path, default=""))

    @cached_property
    def _settings(self) -> Node:
        """The job's `srtslurm.yaml`. By default srtctl's `outputs` folder lies beside that."""
        folder = self._submitted_from or (self.path.absolute().parent.parent if self.path else None)
        return self._mapping(folder / SRTSLURM if folder else None)

    def _mapping(self, file: Path | None) -> Node:
        with collecting(self.faults):
            try:
                if file and file.exists():
                    data, rest = edges(file, limits.FILE_BYTES)
                    if rest:
                        raise OSError(f"it is larger than {limits.FILE_BYTES // 2**20} MB")
                    return parse(str(file), data, "recipe").root
            except OSError as error:
                raise unreadable(str(file), error) from None
        return Node({}, Source(str(file)), "recipe")

    @cached_property
    def _edges(self) -> tuple[str, str]:
        """The start and the end of the sweep log."""
        if self.sweep_log is None:
            return "", ""
        try:
            head, tail = edges(self.sweep_log, _EDGE_BYTES)
        except OSError as error:
            self.cannot_read(self.sweep_log, error)
            return "", ""
        return head.decode(errors="replace"), (tail or head).decode(errors="replace")


def closing_state(log_end: str) -> Literal["completed", "failed", "cancelled"] | None:
    """How a job's last attempt ended, if Slurm or srtctl has said so in the sweep log."""
    text = _last_attempt(log_end)
    if stopped := _STOPPED.search(text):
        if "REQUEUE" in stopped[1]:
            return None
        return "failed" if stopped[1].startswith("DUE TO") else "cancelled"
    if banners := _CLOSING_BANNER.findall(text):
        return "failed" if banners[-1][0] == "failed" else "completed"
    return None


def _last_attempt(log_end: str) -> str:
    return "\n" + _OPENING.split(f"\n{log_end}")[-1]


def open_file(path: Path) -> BinaryIO:
    """Raises `OSError` for a pipe too, which could block for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError("it is not a file")
    return path.open("rb")


def edges(path: Path, size: int) -> tuple[bytes, bytes]:
    """A file's first and last `size` bytes. The last are empty if the first are the whole file."""
    with open_file(path) as stream:
        length = os.fstat(stream.fileno()).st_size
        head = stream.read(min(size, length))
        stream.seek(length - size if length > size else length)
        return head, stream.read(size if length > size else 0)


def job_folders(path: Path, depth: int = _DEPTH) -> list[Path]:
    """The job folders at or below a path, oldest first."""
    try:
        with os.scandir(path) as listing:
            entries = {entry.name: entry.is_dir() for entry in listing}
    except OSError as error:
        if depth < _DEPTH:
            return [path]  # such as someone else's job, which is then reported as unreadable
        raise unreadable(str(path), error) from None
    has_logs = entries.get("logs") and ("config.yaml" in entries or any(path.glob("logs/sweep_*.log")))
    if has_logs or "sbatch_script.sh" in entries or {f"{path.name}.json", "config.yaml"} <= entries.keys():
        return [path]
    names = [name for name, is_folder in entries.items() if is_folder and depth and not name.startswith(".")]
    names.sort(key=lambda name: (len(name) if name.isdecimal() else 0, name))
    links = {name for name in names if (path / name).is_symlink()}
    twins = {name for name in links if (path / name).resolve().parent == path.resolve()}  # such as `latest`
    return [job for name in names if name not in twins for job in job_folders(path / name, depth - 1)]


def _date(text: str) -> datetime:
    """What `date` printed in an English locale. The zone is left out, as both ends of a log have the same."""
    words = [word for word in text.split()[1:] if word in ("AM", "PM") or not re.match("[-+]|[A-Z]{2}", word)]
    for form in ("%b %d %H:%M:%S %Y", "%b %d %I:%M:%S %p %Y", "%d %b %Y %I:%M:%S %p", "%d %b %H:%M:%S %Y"):
        with suppress(ValueError):
            return datetime.strptime(" ".join(words), form)
    raise ValueError(text)
