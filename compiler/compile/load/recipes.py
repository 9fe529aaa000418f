"""Recipe files: plain recipes, and bundles of `base`, `override_*` and `zip_override_*`.

An `override_` block is one variant. A `zip_override_` block is a group: variant N takes item N of each list.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from ...files.read.files import Reader
from ...files.read.layout import is_master
from ...files.read.parse import Document
from ...model import limits
from ...model.diagnostics import CompileError, Diagnostic, closest, failure, raise_errors, see, suggest
from ...model.memo import Memo
from ...model.tree import Node, drop
from .selectors import BASE, OVERRIDE, ZIP, Selector

FRAGMENTS = "fragments"


class Variant(NamedTuple):
    """One recipe that a file gives."""

    name: str | None
    """The variant's selector, or None for a plain recipe."""
    block: Node | None = None
    """The values that the variant lays over `base`. For a zip group, only this variant's slice."""
    suffix: str = ""
    """The text that is added to the base's name, if the block has no name of its own."""
    key: str = ""
    """The key of its block in the file."""

    @property
    def is_zip(self) -> bool:
        return self.name is not None and self.name.startswith(ZIP)


def split_reference(reference: str) -> tuple[str, str | None]:
    path, _, selector = reference.partition(":")
    return path, selector or None


class RecipeFile:
    """One recipe file, split into its base and its blocks."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.file = document.file
        self.root = document.root
        self.is_bundle = "base" in self.root.entries
        self.base = self.root["base"] if self.is_bundle else self.root
        _require_mapping("base", self.base)
        self.blocks: dict[str, Node] = {}
        self._zip_lengths: dict[str, int] = {}
        self._block_faults: dict[str, list[Diagnostic]] = {}
        for key, node in self.root.entries.items():
            if self.is_bundle and str(key).startswith((OVERRIDE, ZIP)):
                self._add_block(key, node)
        if sum(self._zip_lengths.get(key, 1) for key in self.blocks) > limits.VARIANTS:
            message = f"the bundle has more than {limits.VARIANTS:,} variants"
            raise failure("limit", message, list(self.blocks.values())[-1])

    def _add_block(self, key: str, node: Node) -> None:
        try:
            _require_mapping(key, node)
            if key.startswith(ZIP):
                self._zip_lengths[key] = _zip_length(key, node)
            self.blocks[key] = node
        except CompileError as error:
            self._block_faults[key] = error.diagnostics

    @cached_property
    def warnings(self) -> list[Diagnostic]:
        """Repeated keys, and malformed blocks, which stop only the rows that select them."""
        broken = [
            replace(fault, severity="warning") for faults in self._block_faults.values() for fault in faults
        ]
        return [*(repeat.diagnostic() for repeat in self.document.repeats), *broken]

    @cached_property
    def selectors(self) -> list[str]:
        """Every variant but `base`, in srtctl's order."""
        overrides = sorted(key for key in self.blocks if key not in self._zip_lengths)
        return overrides + [
            f"{key}[{index}]" for key in sorted(self._zip_lengths) for index in range(self._zip_lengths[key])
        ]

    @cached_property
    def _all_variants(self) -> list[Variant]:
        return [self._variant(selector) for selector in self.selectors]

    def variants(self, selector: str | None, named_by: Node) -> list[Variant]:
        """The variants that a selector names. No selector means all. Errors point at `named_by`."""
        if not self.is_bundle:
            if selector is None:
                return [Variant(None)]
            message = f"{self.file} has no base, so it has no variant {selector}"
            raise failure("reference", message, named_by, fix=f"delete :{selector}")
        if selector is not None:
            return self._selected(Selector.of(selector), named_by)
        raise_errors(fault for faults in self._block_faults.values() for fault in faults)
        if not self.blocks:
            message = f"{self.file} has only a base, and srtctl runs no job for that"
            raise failure("reference", message, named_by, fix="add :base to the reference")
        return self._all_variants

    def _selected(self, selector: Selector, named_by: Node) -> list[Variant]:
        raise_errors(
            fault
            for key, faults in self._block_faults.items()
            if selector.takes_from(key)
            for fault in faults
        )
        name = str(selector)
        if selector.is_glob or name in self._zip_lengths:
            if matching := [variant for variant in self._all_variants if selector.takes_from(variant.key)]:
                return matching
            message = f"no variant of {self.file} matches {name}"
            raise failure("reference", message, named_by, fix=suggest(name, self.blocks))
        if name != BASE and name not in self.selectors:
            fix = suggest(name, [BASE, *self.selectors])
            if selector.key in self._zip_lengths:
                fix = f"{selector.key} has indexes 0 to {self._zip_lengths[selector.key] - 1}"
            raise failure("reference", f"{self.file} has no variant {name}", named_by, fix=fix)
        return [self._variant(name)]

    def _variant(self, selector: str) -> Variant:
        if selector == BASE:
            return Variant(selector)
        if selector in self.blocks:
            return Variant(selector, self.blocks[selector], selector.removeprefix(OVERRIDE), selector)
        key, index = Selector.of(selector)
        assert index is not None
        group = self.blocks[key]
        if not group.items_at("name"):
            group = drop(group, ["name"])  # srtctl discards a scalar name here
        return Variant(selector, _slice(group, index, selector), f"{key.removeprefix(ZIP)}_{index}", key)


def _require_mapping(key: str, node: Node) -> None:
    if not node.is_map:
        raise failure(
            "recipe", f"{key} must be a mapping", node, key=True, fix=f"for no changes, write {key}: {{}}"
        )


def _axes(node: Node) -> Iterator[Node]:
    """The lists of a zip group, at any depth of mappings."""
    if node.is_list:
        yield node
    for child in node.entries.values():
        yield from _axes(child)


def _zip_length(key: str, group: Node) -> int:
    """How many variants a zip group gives. Each of its lists must have that many items, or one."""
    if named := group.get(FRAGMENTS):
        fix = "name them in base, or use an override_ block"
        raise failure("recipe", "a zip group cannot name fragments", named, key=True, fix=fix)
    axes = list(_axes(group))
    if not axes:
        raise failure("recipe", f"{key} has no list to zip", group, fix="make it an override_ block")
    longest = max(axes, key=lambda axis: len(axis.items))
    for axis in axes:
        if not axis.items:
            raise failure("recipe", f"a list in {key} is empty", axis, fix="for an empty list, write [[]]")
        if len(axis.items) not in (1, len(longest.items)):
            raise failure(
                "recipe",
                f"the lists of {key} differ in length: {len(axis.items)} and {len(longest.items)}",
                axis,
                related=[see("longest", longest)],
                fix="give each list one item a variant; to give all variants one list, write [[...]]",
            )
    return len(longest.items)


def _slice(node: Node, index: int, layer: str) -> Node:
    """Cut variant `index` out of a zip group. A list of one item gives that item to every variant."""
    if node.is_map:
        return node.holding({key: _slice(child, index, layer) for key, child in node.entries.items()}, layer)
    item = node.items[index if len(node.items) > 1 else 0] if node.is_list else node
    return item.holding(item.value, layer)


class Recipes:
    """Resolves references to recipe files."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._files: Memo[str, RecipeFile] = Memo()

    def resolve(self, reference: Node, *, multinode: bool) -> tuple[RecipeFile, list[Variant]]:
        """The file and the variants behind a project-relative `path[:selector]`."""
        path, selector = split_reference(reference.value)
        recipe = self.load(path, reference)
        variants = recipe.variants(selector, reference)
        if multinode and len(variants) > 1:
            message = f"{path} has {len(variants)} variants, and a multi-node row must select one"
            fix = f"add one of :{', :'.join(recipe.selectors[:6])}{', ...' if len(variants) > 6 else ''}"
            raise failure("reference", message, reference, fix=fix)
        return recipe, variants

    def load(self, path: str, named_by: Node | None = None) -> RecipeFile:
        document = self._reader.mapping(path, "recipe", named_by)
        if document is None:
            fix = self._nearest(path, named_by)
            raise failure("reference", f"the recipe {path} does not exist", named_by, fix=fix)
        return self._files.get(path, lambda: RecipeFile(document))

    def _nearest(self, path: str, named_by: Node | None) -> str:
        """Suggest a recipe for a missing path, from the closest folder above it that has any."""
        for folder in PurePosixPath(path).parents[:-1]:
            names = [
                name for name in self._reader.files.names(str(folder), recursive=True) if not is_master(name)
            ]
            if names:
                return f"did you mean {_as_a_row_names(closest(path, names, cutoff=0)[0], path, named_by)}?"
        return ""


def _as_a_row_names(other: str, path: str, reference: Node | None) -> str:
    """What to write for the file `other`, in the row whose reference gave `path`."""
    written = reference.source.line(reference.line)[reference.column - 1 :].lstrip("'\"") if reference else ""
    folders = (f"{folder}/" for folder in reversed(PurePosixPath(path).parents))
    folder = next((folder for folder in folders if written.startswith(path.removeprefix(folder))), "./")
    if folder == "./":
        return other
    if other.startswith(folder):
        return other.removeprefix(folder)
    return f"{other}, which needs another srt-recipe-dir"
