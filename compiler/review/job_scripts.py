"""The project's scripts that a job runs while it is set up, and the files beside them that those name."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from ..compile.job import Job
from ..compile.workspace import Workspace
from ..files.read.files import YAML, unreadable
from ..model.diagnostics import CompileError

_PROGRAMS = (".sh", ".bash", ".py")
_TEXTS = (*_PROGRAMS, *YAML, ".patch", ".diff", ".json", ".jinja", ".j2", ".toml", ".txt", ".env", ".conf")
"""The same folders hold downloaded programs and wheels, which are too large to compare."""
_MOUNT = "/configs/"
"""Where a container has the folders of scripts."""


class JobScripts:
    def __init__(self, workspace: Workspace, further_folders: Sequence[str]) -> None:
        self._workspace = workspace
        self._folders = [scripts_folder(workspace), *further_folders]
        self._with_named = cache(self._closure)
        self._by_name = cache(self._files_by_name)
        self._names_mount = cache(lambda source: _MOUNT in source.text)

    def by(self, job: Job) -> list[str]:
        """Wherever in the project such a file of this job may lie."""
        names = [job.setup_script.value] if job.setup_script else []
        names += self._mounted_names(job)
        paths = [
            f"{folder}/{start}{name}"
            for folder in self._folders
            for name in names
            for start in ("", "patches/")
        ]
        paths += [script.value for cluster in job.clusters if (script := cluster.srt("host-setup", "script"))]
        inside = (path for path in map(posixpath.normpath, paths) if not is_outside(path))
        return list(dict.fromkeys(each for path in inside for each in self._with_named(path)))

    def _mounted_names(self, job: Job) -> Iterator[str]:
        """What the recipe names in those folders: in a service's preamble, or as a flag's value."""
        if any(self._names_mount(layer.tree.source) for layer in job.composition.layers):
            for _, node in job.tree.walk():
                names = re.findall(rf"{_MOUNT}([\w./-]+)", node.value) if type(node.value) is str else ()
                yield from (name for name in names if name.endswith(_TEXTS))

    def _closure(self, script: str) -> list[str]:
        """A script may build a path in any way, so each file whose name it has counts."""
        paths = [script]
        for path in paths:
            with suppress(CompileError):  # comparing it reports that
                code = code_of(self._workspace, path) if path == script or path.endswith(_PROGRAMS) else None
                words = dict.fromkeys(re.findall(r"[\w.-]+", (code or b"").decode(errors="replace")))
                named = [other for word in words for other in self._by_name().get(word, ())]
                paths += [other for other in named if other not in paths]
        return paths

    def _files_by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for folder in self._folders:
            for path in self._workspace.files.names(folder, recursive=True, suffixes=_TEXTS):
                files[posixpath.basename(path)].append(path)
        return files


def scripts_folder(workspace: Workspace) -> str:
    return "configs" if workspace.is_plain else workspace.layout.scripts


def is_outside(path: str) -> bool:
    return path.startswith(("/", "~", "../")) or path == ".."


def code_of(workspace: Workspace, path: str) -> bytes | None:
    """A file's bytes. A program loses its blank lines and comments, unless it has a here-document."""
    try:
        data = workspace.files.read(path)
    except (OSError, UnicodeEncodeError) as error:
        raise unreadable(path, error) from None
    if data is None or not path.endswith(_PROGRAMS) or b"<<" in data:
        return data
    return b"\n".join(line for line in data.split(b"\n") if not re.match(rb"\s*(#(?!!)|$)", line))
