"""The files that a project's jobs use, and the relative paths in it, which must work from the new folder too.

Scripts come along. Checkpoints, images, outputs and checkouts stay, and their paths lead back to them.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...check.rules.setup import script_folders
from ...compile.launch.facts import WORKSPACE
from ...compile.launch.users_file import relative_paths, starts_at_project
from ...compile.srtctl.checkout import SCHEMAS
from ...files.read.files import is_listed, unreadable
from ...files.read.layout import CLUSTERS, INFERENCEX, NATIVE, RUNNERS, SETTINGS, SRTSLURM
from ...files.read.parse import parse
from ...files.write.outline import Place
from ...files.write.rewrite import NewKey, rewritten
from ...model.diagnostics import CompileError
from ...model.image import is_file
from ...model.tree import KeyPath, Node
from ...model.values import dotted
from ..cluster_file import SRT
from .draft import Draft
from .findings import Remark
from .old import OldProject

_MOST_BYTES = 64 * 2**20
"""A larger folder is taken for data, and stays where it is."""


class Belongings:
    """Adds to a new project, and edits it."""

    def __init__(self, old: OldProject, new: Draft, output: Path) -> None:
        self._old, self._new, self._output = old, new, output
        self.findings: list[Remark] = []
        self.carried: set[str] = set()
        """The old project's files and folders that were copied."""
        layout = old.layout
        self._converted = {layout.masters, layout.single_node, layout.multi_node, layout.fragments, CLUSTERS}
        self._converted.update(old.curve_folders)

    def keep_srtctl(self) -> None:
        checkout = self._old.workspace.judge.checkout
        if checkout and not checkout.setting and self._old.workspace.is_folder(f"{checkout.name}/{SCHEMAS}"):
            self.findings.append(Remark("checkout", checkout.name))
        if settings := self._tree(SETTINGS):
            paths = [("srtctl", "checkout")]
            paths += [("srtctl", "command")] if "/" in settings.read("srtctl", "command", default="") else []
            named = {path: node.value for path in paths if (node := settings.get(*path))}
            relative = {path: text for path, text in named.items() if not text.startswith(("/", "~"))}
            self._edit(SETTINGS, {}, {path: self._back(dotted(path), relative[path]) for path in relative})

    def keep_scripts(self) -> None:
        """Copy the setup scripts, what the clusters name, and what anything names in a mounted workspace."""
        for source, target in zip(script_folders(self._old.layout), script_folders(NATIVE), strict=True):
            self._copy(source, target)
        mounts_of_root = {WORKSPACE}
        for file in self._new.names(CLUSTERS):
            mounts_of_root.update(self._keep_for_cluster(file))
        named = re.compile(rf"(?:{'|'.join(map(re.escape, sorted(mounts_of_root)))})/([\w./+@-]+)")
        texts = [
            data.decode(errors="replace") for file, data in self._new.contents.items() if is_listed(file)
        ]
        for path in sorted({posixpath.normpath(path) for text in texts for path in named.findall(text)}):
            self._copy_with_neighbours(path)

    def _keep_for_cluster(self, file: str) -> Iterator[str]:
        """Yields where the cluster mounts the project's whole folder."""
        cluster = self._tree(file)
        if cluster is None:
            return
        keys, values = dict[Place, NewKey](), dict[KeyPath, Any]()
        script = cluster.get(*SRT, "host-setup", "script")
        if script and self._is_here(script.value) and not self._copy_with_neighbours(script.value):
            values[(*SRT, "host-setup", "script")] = self._back("host-setup.script", script.value)
        for path, target in cluster.entries_at(*SRT, "workspace-mounts").items():
            if posixpath.normpath(path) == ".":
                yield str(target.value).rstrip("/")
            elif self._is_here(path) and not self._copy(path, path):
                keys[target.key_line, target.key_column] = NewKey(self._back("workspace-mounts", path))
        self._edit(file, keys, values)

    def keep_for_plain_recipes(self, files: list[str]) -> None:
        """Lead the paths of `srtslurm.yaml`, and of these recipes and fragments, to where they led."""
        site = self._tree(SRTSLURM)
        if site:
            folder = posixpath.dirname(self._old.workspace.srtslurm_path)
            texts = {path: posixpath.join(folder, site.read(*path)) for path in relative_paths(site)}
            self._edit(SRTSLURM, {}, {path: self._back(dotted(path), texts[path]) for path in texts})
        for file in files:
            if recipe := self._tree(file):
                self._keep_for_recipe(file, recipe, site or recipe.giving({}))

    def _keep_for_recipe(self, file: str, recipe: Node, site: Node) -> None:
        keys, values = dict[Place, NewKey](), dict[KeyPath, Any]()
        for path, node in recipe.walk():
            if not isinstance(node.value, str):
                continue
            names, text = [step for step in path if isinstance(step, str)][-2:], node.value
            if (names == ["model", "path"] and not site.get("model_paths", text)) or (
                names == ["model", "container"] and is_file(text) and not site.get("containers", text)
            ):
                host, rest = text, ""
            elif names[-1:] == ["extra_mount"]:
                host, rest = text.partition(":")[0], "".join(text.partition(":")[1:])
            elif names[:1] == ["container_mounts"]:
                host, rest = names[1], ""
            else:
                continue
            if not starts_at_project(host, self._old.root):
                continue
            if names[0] == "container_mounts":
                holder = recipe.nearest(*path[: path.index(host) + 1])
                keys[holder.key_line, holder.key_column] = NewKey(self._back(names[0], host))
            else:
                values[path] = self._back(".".join(names), host) + rest
        self._edit(file, keys, values)

    def _is_here(self, path: str) -> bool:
        """Whether a path is relative, and leads from the old project to something."""
        return not path.startswith("/") and os.path.lexists(self._old.root / path)

    def _back(self, what: str, path: str) -> str:
        """A path from the old project, as it is from the new one."""
        new = os.path.relpath(os.path.normpath(self._old.root / path), self._output)
        self.findings.append(Remark("leads-back", f"{what}: {path} -> {new}"))
        return new

    def _copy_with_neighbours(self, path: str) -> bool:
        """A script may read any other in its top folder, by a path that only running it would show."""
        top = posixpath.normpath(path).partition("/")[0]
        is_script = os.path.isfile(self._old.root / path)  # noqa: PTH113 - this one never raises
        if is_script and top not in self._converted and path not in self.carried:
            self._copy(top, top, leaving=self._converted)
        return self._copy(path, path)

    def _copy(self, source: str, target: str, leaving: Collection[str] = ()) -> bool:
        """Copy a file or folder, unless it is outside the project, empty or large. Says whether it did."""
        source, target, root = posixpath.normpath(source), posixpath.normpath(target), self._old.root
        if source in self.carried:
            return True
        if source.partition("/")[0] in (".", "..", "") or not os.path.lexists(root / source):
            return False
        if self._old.layout.runners and source in (RUNNERS, INFERENCEX.masters):
            return False  # the new project would be taken for one of the old layout
        files, size = [], 0
        try:
            for path in self._files_in(source, leaving):
                files.append(path)
                if (size := size + max((root / path).lstat().st_size, 4096)) > _MOST_BYTES:
                    return False
            for path in files:
                self._new.copy(root, path, target + path.removeprefix(source))
        except OSError as error:
            raise unreadable(os.path.relpath(error.filename or root / source, root), error) from None
        self.carried.update(files)
        return bool(files)

    def _files_in(self, top: str, leaving: Collection[str]) -> Iterator[str]:
        """The files and links at or under a path."""
        path = self._old.root / top
        if path.is_symlink() or path.is_file():
            yield top
        elif path.is_dir():
            for name in sorted(child.name for child in path.iterdir()):
                if name not in (".git", "__pycache__") and f"{top}/{name}" not in leaving:
                    yield from self._files_in(f"{top}/{name}", leaving)

    def _tree(self, file: str) -> Node | None:
        """None also for a file with a fault, which was copied as it is."""
        with suppress(CompileError):
            root = parse(file, self._new.read(file) or b"", "recipe").root
            return root if root.is_map else None
        return None

    def _edit(self, file: str, keys: dict[Place, NewKey], values: dict[KeyPath, Any]) -> None:
        if keys or values:
            self._new.put(file, rewritten(self._new.text(file), keys, values))
