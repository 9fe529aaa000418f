"""The recipes that a command line names, and the jobs that srtctl makes of each."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...compile.launch.users_file import starts_at_project
from ...compile.load.recipes import FRAGMENTS, RecipeFile
from ...compile.load.selectors import BASE, OVERRIDE
from ...compile.load.sweep import SWEEP, sweep_points
from ...compile.plain.discovery import candidate_files, holds_recipe
from ...compile.resolve.names import safe_name
from ...compile.workspace import Workspace
from ...files.read.files import Folder, whole_file
from ...files.read.layout import SRTSLURM, SRTSLURM_PLACES
from ...files.read.parse import Repeat, parse
from ...files.write.writer import text_of
from ...files.write.written import Written, as_written, fresh
from ...model.diagnostics import CompileError, failure, raise_errors
from ...model.tree import KeyPath, Node
from ...model.values import as_text, same
from ..cluster_file import Srtslurm, read_srtslurm, reader_for
from ..migrate.old import Original
from ..migrate.srtctl import read_recipe

RULE = "add"


class SourceJob(NamedTuple):
    """One job of a recipe, as srtctl would run it."""

    original: Original
    """Its variant of `SourceFile.recipe`."""
    tree: Node
    """Its values, at their lines in the user's file."""

    @property
    def as_srtctl_reads_it(self) -> dict[object, object]:
        variant, recipe = self.original.variant, self.original.recipe
        is_swept = recipe.root.source is not self.tree.source
        return self.tree.plain if is_swept else read_recipe(recipe.root.source.text, variant.name)


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: Path
    recipe: RecipeFile
    """The file, with a variant in place of each combination of a sweep."""
    jobs: list[SourceJob]
    srtslurm: Srtslurm | None
    """The file that resolves its aliases."""
    repeats: Sequence[Repeat]


def named_files(arguments: Sequence[str], folder: Path) -> dict[Path, list[str | None]]:
    """Each file with its selectors. A path starts at the working directory, or else at the project."""
    files: dict[Path, list[str | None]] = {}
    spellings: dict[str, Path] = {}
    for argument in arguments:
        path, selector = _found(argument, folder)
        for file in _recipes_in(path) if os.path.isdir(path) else [path]:  # noqa: PTH112 - it never raises
            files.setdefault(spellings.setdefault(os.path.realpath(file), file), []).append(selector)
    return files


def _found(argument: str, folder: Path) -> tuple[Path, str | None]:
    file, _, selector = argument.rpartition(":")
    for start in (Path(), folder):
        if os.path.lexists(start / argument):  # a file's own name may hold a colon
            return start / argument, None
        if file and os.path.lexists(start / file):
            return start / file, selector or None
    raise failure("path", f"there is no file or folder {argument}")


def _recipes_in(folder: Path) -> Iterator[Path]:
    workspace, is_empty = Workspace(Folder(folder)), True
    for name in candidate_files(workspace):
        try:
            is_recipe = holds_recipe(workspace.reader, name, [])
        except CompileError:  # reading it as a recipe reports the fault
            is_recipe = True
        if is_recipe:
            is_empty = False
            yield folder / name
    if is_empty:
        raise failure("path", f"there is no srt-slurm recipe in {folder}")


class Sources:
    """Reads recipes from anywhere, and has the project's srtctl judge them."""

    def __init__(self, workspace: Workspace, srtslurm: Path | None) -> None:
        self._judge = workspace.judge
        self._named_srtslurm = srtslurm
        self._read_srtslurm = cache(read_srtslurm)

    def read(self, path: Path, selectors: Sequence[str | None]) -> SourceFile:
        reader, at = reader_for(path), whole_file(str(path))
        document = reader.mapping(str(path), "recipe")
        if document is None or not holds_recipe(reader, str(path), []):
            raise failure(RULE, "this is not an srt-slurm recipe", at)
        recipe = RecipeFile(document)
        only_base = BASE if recipe.is_bundle and not recipe.blocks and not recipe.warnings else None
        variants = [variant for each in selectors for variant in recipe.variants(each or only_base, at)]
        originals = [Original(recipe, each) for each in {each.name: each for each in variants}.values()]
        for original in originals:
            _require_whole(original)
            raise_errors(self._judge.recipe(original.view).faults)
            _require_absolute_mounts(original.view.tree)
        jobs = [SourceJob(original, original.view.tree) for original in originals]
        if recipe.base.get(SWEEP):
            recipe, jobs = _without_sweep(recipe)
        return SourceFile(path, recipe, jobs, self._srtslurm_of(path), document.repeats)

    def _srtslurm_of(self, recipe: Path) -> Srtslurm | None:
        """The file that `SRTSLURM_CONFIG` names, the nearest above the recipe, or the one found here."""
        above = (folder / SRTSLURM for folder in Path(os.path.abspath(recipe)).parents)  # noqa: PTH100
        places = [*above, *map(Path, SRTSLURM_PLACES)]
        path = self._named_srtslurm or next(filter(os.path.lexists, places), None)
        return self._read_srtslurm(path) if path else None


def _require_whole(original: Original) -> None:
    tree, recipe = original.view.tree, original.recipe
    if tree.read("model", "path") is None:
        fix = "a recipe that a row runs already has none: to run it again, add a row that names it"
        raise failure(RULE, "the recipe has no model.path", tree.nearest("model"), fix=fix)
    if named := tree.get(FRAGMENTS) or recipe.root.get(FRAGMENTS):
        fix = "run infx generate in its own project, and add the recipes that it writes"
        raise failure(RULE, "the recipe is not whole: it names fragments", named, key=True, fix=fix)
    if recipe.is_bundle and (sweep := tree.get(SWEEP)):
        fix = "write the sweep's values as a zip_override_ group"
        raise failure(RULE, "a row cannot run a variant that has a sweep", sweep, key=True, fix=fix)


def _require_absolute_mounts(tree: Node) -> None:
    """srtctl starts a relative path at the folder that it runs in, which for a row is the job's own."""
    hosts = {node: host for host, node in tree.entries_at("container_mounts").items()}
    hosts |= {node: str(node.value).partition(":")[0] for node in tree.items_at("extra_mount")}
    for node, host in hosts.items():
        if "{" not in host and starts_at_project(host, Path()):
            message = f"the mount {host} is a relative path, which would lead elsewhere from a row's job"
            raise failure(RULE, message, node, fix="write its absolute path")


def _without_sweep(recipe: RecipeFile) -> tuple[RecipeFile, list[SourceJob]]:
    """A bundle with a variant for each combination. One row is one job, so a row's recipe has no sweep."""
    combinations = sweep_points(recipe.root)
    if not combinations:
        raise failure(RULE, "the sweep is empty, so srtctl runs no job", recipe.root[SWEEP], key=True)
    base = as_written(recipe.root).drop((SWEEP,))
    swept: list[KeyPath] = [
        path
        for path, leaf in base.leaves()
        if "{" in leaf.identity and not all(same(each.tree.read(*path), leaf.plain) for each in combinations)
    ]
    blocks: dict[str, Written] = {}
    for values, tree in combinations:
        words = "_".join(f"{name}{as_text(value.plain)}" for name, value in values.items())
        key = OVERRIDE + (safe_name(words).replace(".", "-") or "all")
        block = Written({}, above=("",))
        for path in [("name",), *swept]:
            block = block.put(path, fresh(tree.read(*path), flow=True))
        blocks[f"{key}-{len(blocks)}" if key in blocks else key] = block
    for path in swept:
        base = base.drop(path, prune=False)
    text = text_of(Written({BASE: Written(base.value, below=base.below), **blocks}))
    bundle = RecipeFile(parse(recipe.file, text.encode(), "recipe"))
    originals = [Original(bundle, bundle.variants(key, bundle.root)[0]) for key in blocks]
    return bundle, [
        SourceJob(*pair) for pair in zip(originals, (each.tree for each in combinations), strict=True)
    ]
