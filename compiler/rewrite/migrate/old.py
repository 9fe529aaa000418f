"""The project to convert: its entries, and the recipes that their rows name."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...catalog.flags.store import FOLDER as CATALOG
from ...compile.compose.layers import fold
from ...compile.load.master_rules import REFERENCES, Row, has_own_launcher, is_on, rows, video_rows
from ...compile.load.recipes import RecipeFile, Variant, split_reference
from ...compile.workspace import Workspace, open_folder
from ...files.read.files import is_listed
from ...files.read.layout import INFERENCEX, is_master
from ...files.read.layout import REFUSALS as RECORDS
from ...files.read.parse import Document
from ...model.diagnostics import Diagnostic, collecting, did_you_mean, failure, raise_errors
from ...model.point import additional_settings
from ...model.recipe import Recipe
from ...model.tree import KeyPath, Node
from ...model.values import grouped
from .draft import copies_of
from .facts import MIGRATION

NO_RECIPE, MISSING, SEVERAL = REFUSALS = ("no-recipe", "missing", "several")
"""The reasons for leaving an entry out that have a topic of their own in the report."""

_CHECKOUT = "recipes/"


@dataclass(frozen=True, eq=False)
class Original:
    """One variant of a whole recipe."""

    recipe: RecipeFile
    variant: Variant

    @cached_property
    def view(self) -> Recipe:
        blocks = [self.recipe.base, *filter(None, [self.variant.block])]
        return Recipe(fold(blocks, self.recipe, self.variant))

    @property
    def measures_power(self) -> bool:
        return self.view.is_on("telemetry", "enabled")

    def at(self, path: KeyPath) -> Node:
        return self.view.tree.nearest(*path)


class Reference(NamedTuple):
    recipe: RecipeFile
    selector: str | None
    originals: list[Original]


class OldRow(NamedTuple):
    row: Row
    references: dict[str, Reference]
    """By the field that will name each."""

    @property
    def original(self) -> Original:
        """What a multi-node row runs."""
        return self.references["srt-recipe"].originals[0]


@dataclass(frozen=True, eq=False)
class OldEntry:
    key: str
    node: Node
    rows: list[OldRow]
    videos: list[Reference] = field(default_factory=list)
    """The recipes of its video rows. infx does not bind these, so they are carried over as they are."""

    @property
    def multinode(self) -> bool:
        return is_on(self.node, "multinode")

    @property
    def whole(self) -> bool:
        """Whether its recipes are complete ones, which srtctl took as they were."""
        return not self.node.get("srt-recipe-dir") and not has_own_launcher(self.node)

    @property
    def agentic(self) -> bool:
        return any(old.row.agentic for old in self.rows)

    @property
    def needs_cluster(self) -> bool:
        """Whether its runner label has to give exactly one cluster in the new form."""
        return self.multinode and (self.agentic or any(old.original.measures_power for old in self.rows))

    @property
    def references(self) -> list[Reference]:
        return [reference for row in self.rows for reference in row.references.values()] + self.videos


class OldProject:
    def __init__(self, folder: Path) -> None:
        self.root, found = open_folder(folder)
        self.files = found.files
        masters = list(filter(is_master, self.files.names(INFERENCEX.masters)))
        self.workspace = Workspace(self.files, masters)
        self.reader = self.workspace.reader
        self.layout = INFERENCEX if self.workspace.master_paths else self.workspace.layout

    @cached_property
    def masters(self) -> list[Document]:
        """The master files. A config key that one file repeats is no fault here: the last one ran."""
        masters = self.workspace.masters
        documents = [document for document in self.reader.documents if document.file in masters.paths]
        repeated = {
            (document.file, repeat.kept.key_line) for document in documents for repeat in document.repeats
        }
        raise_errors(error for error in masters.diagnostics if (error.file, error.line) not in repeated)
        return documents

    def entry(self, key: str, node: Node) -> OldEntry:
        """An entry with its recipes read. Raises `CompileError` if a row has none to convert."""
        entry, faults = OldEntry(key, node, []), list[Diagnostic]()
        if has_own_launcher(node):
            return entry
        for row in rows(node):
            named = self._named(entry, row)
            if "srt-recipe" not in named:
                raise failure(NO_RECIPE, "a row names no srt-slurm recipe", row.node)
            with collecting(faults):
                references = {name: self._reference(entry, reference) for name, reference in named.items()}
                entry.rows.append(OldRow(row, references))
        raise_errors(faults)
        for _, video in video_rows(node) if not entry.whole else ():
            if recipe := video.get("srt-recipe"):
                path = f"{self.layout.single_node}/{node.read('srt-recipe-dir')}/{recipe.value}"
                entry.videos.append(self._reference(entry, recipe.giving(path)))
        if not entry.references:
            raise failure("migrate", "the entry has no rows", node)
        return entry

    def recipe_root(self, entry: OldEntry) -> str:
        return self.layout.recipes(multinode=entry.multinode)

    def _named(self, entry: OldEntry, row: Row) -> dict[str, Node]:
        """The row's references, relative to the project."""
        root, given, references = self.recipe_root(entry), dict(additional_settings(row.node)), {}
        for name, setting in REFERENCES.items():
            if node := row.given(name):
                folder = "" if entry.whole else f"{root}/{entry.node.read('srt-recipe-dir')}/"
                references[name] = node.giving(f"{folder}{node.value}")
            elif node := given.get(setting):
                path = node.value.removeprefix("./")
                is_mirrored = path.startswith(_CHECKOUT)
                references[name] = node.giving(
                    f"{root}/{path.removeprefix(_CHECKOUT)}" if is_mirrored else path
                )
        return references

    def _reference(self, entry: OldEntry, named: Node) -> Reference:
        path, selector = split_reference(named.value)
        path = posixpath.normpath(path)
        if path.startswith(("/", "..")):
            raise failure("migrate", f"the recipe {path} lies outside the project", named)
        if self.reader.mapping(path, "recipe", named) is None:
            raise failure(MISSING, f"the recipe {path} does not exist", named, fix=self._namesake(path))
        if not is_listed(posixpath.basename(path)):
            raise failure("migrate", f"the recipe {path} is not named as a YAML file", named)
        recipe = self.workspace.recipes.load(path, named)
        if entry.whole:
            selector = _one_selector(recipe, selector, named)
        variants = recipe.variants(selector, named)
        if entry.multinode and len(variants) > 1:
            raise failure(SEVERAL, f"the row selects {len(variants)} variants of {path}", named)
        return Reference(recipe, selector, [Original(recipe, variant) for variant in variants])

    @cached_property
    def recipe_files(self) -> list[str]:
        folders = dict.fromkeys((self.layout.single_node, self.layout.multi_node))
        return [path for folder in folders for path in self.files.names(folder, recursive=True)]

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        return grouped(self.recipe_files, posixpath.basename)

    @cached_property
    def curve_folders(self) -> list[str]:
        """The folders that hold golden acceptance curves. The first is the one to carry over."""
        folders = (self.layout.acceptance, *MIGRATION.content.older_curve_folders)
        return [folder for folder in folders if self.files.names(folder)]

    @cached_property
    def copies(self) -> dict[str, bytes]:
        """The project's own records of engines, models and refusals, which the new one needs unchanged."""
        folders = (CATALOG, RECORDS)
        paths = (
            path for folder in folders for path in self.files.names(folder, recursive=True, suffixes=("",))
        )
        return copies_of(self.files, paths)

    def _namesake(self, path: str) -> str:
        """A fix that suggests a recipe of the same name elsewhere, since a launcher may have copied it."""
        return did_you_mean(path, self._files_by_name.get(posixpath.basename(path), ()), cutoff=0)


def not_among(root: Path, known: Collection[str]) -> list[str]:
    """The visible files and folders under `root` that `known` neither lists nor leads into."""
    parents = {str(parent) for path in known for parent in PurePosixPath(path).parents}
    others = []
    for folder, folders, files in os.walk(root):
        inside = PurePosixPath(Path(folder).relative_to(root))
        for name in (name for name in (*folders, *files) if not name.startswith(".")):
            if (path := str(inside / name)) not in known and path not in parents:
                others.append(f"{path}/" if name in folders else path)
        folders[:] = [name for name in folders if str(inside / name) in parents]
        folders[:] = [name for name in folders if str(inside / name) not in known]
    return sorted(others)


def _one_selector(recipe: RecipeFile, selector: str | None, named: Node) -> str | None:
    """The selector as a row may write it. srtctl also takes a pattern, or a whole zip group."""
    if selector is None or not recipe.is_bundle:
        return None
    chosen = recipe.variants(selector, named)
    if len(chosen) > 1:
        raise failure(SEVERAL, f"the row selects {len(chosen)} variants of {recipe.file}", named)
    return chosen[0].name
