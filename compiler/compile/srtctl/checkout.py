"""The project's own srt-slurm checkout, and the schemas in it. They are read as data: no code runs."""

from __future__ import annotations

import json
import posixpath
from dataclasses import replace
from pathlib import Path

from ...files.read.files import Folder, Reader, unreadable, whole_file
from ...files.read.layout import INFERENCEX_CHECKOUT, Layout
from ...files.read.schema import Validator
from ...model.diagnostics import CompileError, Diagnostic, failure
from ...model.memo import Memo
from ...model.tree import Node, Source
from .published import Translation

SCHEMAS = "docs/schema"


class SrtctlCheckout:
    """`setting` is the line that names it; the default of an InferenceX tree has none.

    It is always read from disk: it may lie outside the project, and no git revision holds a submodule.
    """

    def __init__(self, root: Path, setting: Node | None, *, is_strict: bool) -> None:
        self.setting = setting
        self.name = posixpath.normpath(setting.value) if setting else INFERENCEX_CHECKOUT
        self.is_strict = is_strict
        """Whether what this checkout alone refuses is an error."""
        self.gaps: dict[str, None] = {}
        """Why parts of the checkout could not judge."""
        self.unreadable: list[Diagnostic] = []
        """The faults of its schemas, where they are no errors."""
        self._folder = root / posixpath.expanduser(self.name.replace("\0", "?"))
        self._validators: Memo[str, Validator | None] = Memo()

    def validator(self, kind: str) -> Validator | None:
        """The `recipe` or the `cluster` schema, if the checkout has it."""
        return self._validators.get(kind, lambda: self._load(f"{self.name}/{SCHEMAS}/{kind}.schema.json"))

    def loads(self, layout: int) -> bool:
        """Whether it may load a recipe of this layout. 2.x, which demands `schema`, loads no older one."""
        recipes = self.validator("recipe") if layout == 1 else None
        return recipes is None or "schema" not in recipes.root.get("required", ())

    def _load(self, path: str) -> Validator | None:
        try:
            source = self._source(path)
            translation = _translated(source) if source else None
        except CompileError as error:
            if self.is_strict:
                raise
            self.unreadable += [replace(fault, severity="warning") for fault in error.diagnostics]
            return None
        if translation is None:
            if self.setting:
                self.gaps[f"there is no {path}, so infx's own schema was used"] = None
            return None
        for reference in translation.unfollowed:
            self.gaps[f"{path} refers to {reference}, which is not fetched"] = None
        return Validator(translation.root)

    def _source(self, path: str) -> Source | None:
        try:
            is_folder = self._folder.is_dir()
        except OSError as error:
            raise unreadable(f"{self.name}/", error, self.setting) from None
        if self.setting and not is_folder:
            message = f"the srtctl checkout {self.name} is not a folder"
            fix = "name the folder of an srt-slurm checkout, starting from the project's root"
            raise failure("settings", message, self.setting, fix=fix)
        files = _Mounted(self.name, self._folder)
        source = Reader(files).text(path)
        return source if source.text or files.read(path) is not None else None


def checkout_of(
    root: Path | None, layout: Layout, settings: Node, *, is_current: bool
) -> SrtctlCheckout | None:
    """The checkout of the project whose folder is `root`.

    InferenceX patches its own for each job, and another revision of a project may have had another
    checkout. So only one that the settings name is strict, and only for the current revision.
    """
    setting = settings.get("srtctl", "checkout")
    if root is None or (setting is None and layout.runners is None):
        return None
    return SrtctlCheckout(root, setting, is_strict=is_current and setting is not None)


class _Mounted(Folder):
    """A folder anywhere on disk, whose files go by the name that the settings give it."""

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(folder)
        self._prefix = f"{name}/"

    def read(self, path: str) -> bytes | None:
        return super().read(path.removeprefix(self._prefix))


def _translated(source: Source) -> Translation:
    fix = "restore the file, or have srtctl write it again: srtctl schema, or srtctl schema --cluster"
    try:
        return Translation(json.loads(source.text))
    except json.JSONDecodeError as error:
        at = Node(None, source, "", error.lineno, error.colno)
        raise failure("file", f"srtctl's schema is not JSON: {error.msg}", at, fix=fix) from None
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        message = f"srtctl's schema is not a JSON Schema: {reason}"
        raise failure("file", message, whole_file(source.file), fix=fix) from None
