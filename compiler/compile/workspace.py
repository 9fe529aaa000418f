"""One revision of a project: its files, and everything that is read from them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..catalog.flags.store import Catalog
from ..files.read.allowances import Allowances
from ..files.read.files import Files, Folder, Reader
from ..files.read.layout import NATIVE, SRTSLURM, SRTSLURM_PLACES, is_master, layout_in
from ..files.read.root import find_root
from ..files.read.schema import SchemaChecker
from ..files.read.settings import load_settings
from ..model.diagnostics import failure
from ..model.edition import Edition
from ..model.memo import Memo
from ..model.tree import Node
from .bind.curves import Curves
from .bind.extension import read_edition
from .compose.layers import Composer
from .graph import Graph
from .load.clusters import Clusters
from .load.masters import Masters
from .load.recipes import Recipes
from .resolve.points import Resolver
from .srtctl.checkout import checkout_of
from .srtctl.judge import LoadJudge

T = TypeVar("T")


class Workspace:
    """Holds the readers and caches of one revision. A file is read when first needed, and never again.

    With `sibling`, another revision of the same project, files that are equal are parsed and checked once. A
    workspace is not thread-safe.
    """

    def __init__(
        self,
        files: Files,
        master_paths: Sequence[str] = (),
        runners_path: str | None = None,
        sibling: Workspace | None = None,
        named_srtslurm: str | None = None,
    ) -> None:
        self.files = files
        self.master_paths = master_paths
        self.runners_path = runners_path
        self._named_srtslurm = named_srtslurm
        self.reader: Reader = Reader(files, sibling.reader if sibling else None)
        self.checker: SchemaChecker = sibling.checker if sibling else SchemaChecker()
        self._is_current = sibling is None
        own_root = files.root if isinstance(files, Folder) else None
        self._root: Path | None = sibling._root if sibling else own_root
        self.layout = layout_in(files, runners_given=runners_path is not None)
        self.clusters = Clusters(self.reader, self.checker, runners_path or self.layout.runners)
        self.recipes = Recipes(self.reader)
        self.curves = Curves(self.reader, self.layout.acceptance)
        self.catalog = Catalog(files)
        self.graph = Graph()
        self.composer = Composer(self.reader, self.layout, self.graph)
        self._shared: Memo[Callable[[Workspace], Any], Any] = Memo()

    def revised(self, files: Files, *, is_current: bool = False) -> Workspace:
        """The same project and options over another revision of its files.

        `is_current` says that these are the files as they are now, which the srtctl checkout may judge.
        """
        workspace = Workspace(files, self.master_paths, self.runners_path, self, self._named_srtslurm)
        workspace._is_current = is_current
        return workspace

    def with_every_master(self) -> Workspace:
        """This workspace, with the masters that `--config-file` left out.

        A command that rewrites a file needs them, because their rows may use that file too.
        """
        standard = filter(is_master, self.files.names(self.layout.masters))
        if not self.master_paths:
            return self
        paths = list(dict.fromkeys([*self.master_paths, *standard]))
        return Workspace(self.files, paths, self.runners_path, self, self._named_srtslurm)

    def shared(self, make: Callable[[Workspace], T]) -> T:
        """Call `make` once for this revision and keep its result. For tables and caches that jobs share."""
        value: T = self._shared.get(make, lambda: make(self))
        return value

    @property
    def settings(self) -> Node:
        return self.shared(_settings)

    @cached_property
    def judge(self) -> LoadJudge:
        """The judge of whether this project's srtctl would load a recipe."""
        checkout = checkout_of(self._root, self.layout, self.settings, is_current=self._is_current)
        return LoadJudge(self.checker, Allowances.of(self.settings), checkout)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the project is a folder of recipes with no master."""
        if self.master_paths or self.layout != NATIVE:
            return False
        return not any(map(is_master, self.files.names(self.layout.masters)))

    @cached_property
    def srtslurm_path(self) -> str:
        """The `srtslurm.yaml` that is in force in this revision, or the place for one."""
        return self._named_srtslurm or next(filter(self.has_file, SRTSLURM_PLACES), SRTSLURM)

    @property
    def srtslurm(self) -> Node | None:
        """The user's own `srtslurm.yaml`, unchecked, if there is one. Only a plain project reads it."""
        document = self.reader.load(self.srtslurm_path, "cluster")
        return document.root if document and document.root.value is not None else None

    def has_file(self, path: str) -> bool:
        """Whether there is a file at `path`. One that cannot be read counts."""
        try:
            return self.files.read(path) is not None
        except (OSError, UnicodeEncodeError):
            return True

    def is_folder(self, path: str) -> bool:
        """Whether `path` is a folder. Only on disk can one be empty."""
        if isinstance(self.files, Folder):
            return os.path.isdir(self.files.root / path)  # noqa: PTH112 - this one never raises
        return bool(self.files.names(path, recursive=True, suffixes=("",)))

    @property
    def edition(self) -> Edition:
        return self.shared(_edition)

    @cached_property
    def masters(self) -> Masters:
        paths = self.master_paths or list(filter(is_master, self.files.names(self.layout.masters)))
        if not paths:
            raise failure("project", f"the project has no {self.layout.masters}/*-master.yaml")
        return Masters(self.reader, self.checker, paths, lambda: self.edition)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.masters, self.layout, self.clusters)


def _edition(workspace: Workspace) -> Edition:
    return read_edition(workspace.reader, workspace.checker, workspace.layout)


def _settings(workspace: Workspace) -> Node:
    return load_settings(workspace.reader, workspace.checker)


def open_folder(
    folder: str | os.PathLike[str],
    config_files: Iterable[str | os.PathLike[str]] = (),
    runner_config: str | os.PathLike[str] | None = None,
    srtslurm: str | os.PathLike[str] | None = None,
) -> tuple[Path, Workspace]:
    """The root of the project in a folder, and its workspace. Named files may lie outside it."""
    config_files = list(config_files)
    for named in (folder, *config_files, runner_config or "", srtslurm or ""):
        if "\0" in os.fspath(named):
            raise failure("project", f"{os.fspath(named)!r} is no path: it holds a NUL character")
    root = Path(os.path.realpath(find_root(Path(folder))))

    def relative(path: str | os.PathLike[str]) -> str:
        named = root / path if (root / path).exists() else Path(path)
        return os.path.relpath(Path(os.path.realpath(named.parent), named.name), root)

    masters = list(dict.fromkeys(map(relative, config_files)))
    runners = None if runner_config is None else relative(runner_config)
    site = None if srtslurm is None else relative(srtslurm)
    files = Folder(root, frozenset(filter(None, [*masters, runners, site, *SRTSLURM_PLACES])))
    return root, Workspace(files, masters, runners, named_srtslurm=site)
