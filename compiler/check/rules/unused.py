"""Recipes, variants, fragments and blocks that no row reaches."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from ...compile.load.master_rules import is_on, rows, video_rows
from ...compile.load.recipes import FRAGMENTS, RecipeFile, split_reference
from ...compile.load.selectors import OVERRIDE, ZIP, Selector
from ...files.read.files import Reader, whole_file
from ...files.read.layout import LANES, is_master
from ...files.read.schema import schema
from ...model.diagnostics import CompileError, closest
from ...model.memo import once_each
from ...model.point import DCGM_TELEMETRY, NATIVE_TELEMETRY
from ...model.tree import Node
from ..rule import Finding, Fleet, NotChecked, WholeFleet, project_rule, warning, whole_rule

_RETIRED = "deprecated"
_BROUGHT_BY_ROWS = (*LANES.values(), DCGM_TELEMETRY, NATIVE_TELEMETRY, "video")
_REFERENCES = ("srt-recipe", "eval-srt-recipe")
_OLDER_REFERENCE = re.compile(r"(?:EVAL_)?CONFIG_FILE=(?:recipes/)?(.+)")


class _Usage:
    """What the rows select, those of deprecated masters too."""

    def __init__(self, fleet: WholeFleet) -> None:
        self._layout = fleet.workspace.layout
        self._parsed = {document.file: document.root for document in fleet.workspace.reader.documents}
        self._reader = Reader(fleet.workspace.files)  # other rules must not see what only this reads
        self.selectors: dict[str, set[str | None]] = defaultdict(set)
        """The variants in use in each recipe file. None stands for all of them."""
        self.gap = None if fleet.whole else NotChecked("not every entry was selected and compiled")
        """Why the usage is not fully known, if it is not. Nothing can be called unused then."""
        if self.gap:
            return
        for file, variant in fleet.in_use.variants:
            self.selectors[file].add(variant)
        for reference in fleet.in_use.eval_recipes:
            self._add(reference)
        self.active = sorted(self.selectors)
        """The recipe files that compiled jobs select, as their own or as their eval recipe."""
        if fleet.workspace.is_plain:
            return
        for video in fleet.workspace.resolver.video_points([]):
            self._add(video.reference.value)
        for path in self.files(self._layout.masters):
            if _RETIRED in PurePosixPath(path).parts or (is_master(path) and path not in self._parsed):
                self._add_retired(path)

    def files(self, folder: str) -> list[str]:
        return self._reader.files.names(folder, recursive=True)

    def root(self, path: str) -> Node | None:
        """A file's contents, or None if it is missing or malformed."""
        if path in self._parsed:
            return self._parsed[path]
        with suppress(CompileError):
            document = self._reader.load(path, "recipe")
            return document.root if document else None
        return None

    def _add(self, reference: str) -> None:
        path, selector = split_reference(reference)
        self.selectors[path].add(selector and str(Selector.of(selector)))

    def _add_retired(self, path: str) -> None:
        """Count the recipes that a deprecated master names. It is unchecked, and may use CONFIG_FILE."""
        root = self.root(path)
        if root is None:
            self.gap = NotChecked(f"{path} cannot be read")
            return
        for entry in root.entries.values():
            folder = self._layout.recipes(multinode=is_on(entry, "multinode"))
            prefix = f"{folder}/{entry.read('srt-recipe-dir')}/" if entry.read("srt-recipe-dir") else ""
            for _, video in video_rows(entry):
                self._add(f"{prefix}{video.read('srt-recipe')}")
            for row in rows(entry):
                for reference in filter(None, map(row.node.read, _REFERENCES)):
                    self._add(f"{prefix}{reference}")
                for _, node in row.node.walk():
                    if isinstance(node.value, str) and (older := _OLDER_REFERENCE.fullmatch(node.value)):
                        self._add(older[1] if older[1].startswith(folder) else f"{folder}/{older[1]}")

    def named_fragments(self) -> set[str]:
        """The fragments that rows bring, and all that those and the selected files name."""
        named = set(map(self._layout.fragment, _BROUGHT_BY_ROWS))
        waiting = [*named, *self.selectors]
        for path in waiting:
            root = self.root(path)
            if root is None:
                continue
            for block in (root, *root.entries.values()):
                for name in block.items_at(FRAGMENTS):
                    fragment = self._layout.fragment(str(name.plain).removesuffix(".yaml"))
                    if fragment not in named:
                        named.add(fragment)
                        waiting.append(fragment)
        return named


_usage_of = once_each(_Usage)


def _recipe_keys() -> set[str]:
    return {*schema("recipe-v1")["properties"], *schema("recipe-v2")["properties"]}


@whole_rule(
    "orphan-recipe",
    reason="""A recipe that nothing selects is never compiled or run, yet people copy it and bulk edits change
    it. Rows' eval recipes count as selected, and so do the recipes of masters in a deprecated/ folder.""",
    fix="delete the file, or add the row that should select it",
    example="""
    files:
      recipes/demo/old.yaml: "name: old"
    """,
)
def orphan_recipe(fleet: WholeFleet) -> Iterator[Finding]:
    if fleet.workspace.is_plain:  # every recipe is a job there
        return
    usage, layout = _usage_of(fleet), fleet.workspace.layout
    if usage.gap:
        yield usage.gap
        return
    for path in sorted({*usage.files(layout.single_node), *usage.files(layout.multi_node)}):
        if path not in usage.selectors and not is_master(path):
            root = usage.root(path)
            if root is None or root.entries.keys() & {"base", FRAGMENTS, *_recipe_keys()}:  # not other YAML
                yield warning("no row selects this recipe", whole_file(path))


@whole_rule(
    "unused-variant",
    reason="""A variant that no job takes is never compiled, so its faults stay hidden, and it may be the
    one that a row was meant to select.""",
    fix="delete the variant, or add the row or concurrency that should select it",
    example="""
    row: {srt-recipe: "bundle.yaml:base"}
    files:
      recipes/demo/bundle.yaml: |
        base:
          schema: 2
          name: demo
          resources: {}
          roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8}}}
        override_big: {roles: {agg: {args: {max-running-requests: 512}}}}
    """,
)
def unused_variant(fleet: WholeFleet) -> Iterator[Finding]:
    if fleet.workspace.is_plain:  # every variant is a job there
        return
    usage = _usage_of(fleet)
    if usage.gap:
        yield usage.gap
        return
    for path in usage.active:
        used = usage.selectors[path]
        if None not in used:
            yield from _unused_blocks(fleet.workspace.recipes.load(path), used)


def _unused_blocks(recipe: RecipeFile, used: set[str | None]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for selector in recipe.selectors:
        groups[Selector.of(selector).key].append(selector)
    for key, selectors in groups.items():
        idle = [] if key in used else [name for name in selectors if name not in used]
        if idle:
            items = "" if idle == selectors else ", ".join(name.removeprefix(key) for name in idle)
            yield warning(f"no job takes {key}{items}", recipe.blocks[key], key=True)


@whole_rule(
    "unused-fragment",
    reason="""A shared fragment applies only where a recipe names it, so an edit to an unnamed one changes
    nothing. The client and telemetry fragments are brought in by rows, and are never reported.""",
    fix="delete the file, or name it in a recipe's fragments list",
    example="""
    files:
      fragments/tuning.yaml: "environment: {NCCL_DEBUG: WARN}"
    """,
)
def unused_fragment(fleet: WholeFleet) -> Iterator[Finding]:
    usage, layout = _usage_of(fleet), fleet.workspace.layout
    if usage.gap:
        yield usage.gap
        return
    used = fleet.in_use.files.union(map(layout.fragment, _BROUGHT_BY_ROWS))
    curves = f"{layout.acceptance}/"
    others = [path for path in usage.files(layout.fragments) if not (path in used or path.startswith(curves))]
    named = usage.named_fragments() if others else set()
    for path in others:
        if path not in named:
            yield warning("no recipe in use names this fragment", whole_file(path))


@project_rule(
    "ignored-block",
    reason="""Beside base, srtctl reads only override_ and zip_override_ blocks and skips the rest in silence.
    A misspelt variant, or a recipe key that lost its indent, then has no effect. Other keys, which often hold
    anchors, are left alone.""",
    fix="indent it under base, or delete it",
    example="""
    row: {srt-recipe: "bundle.yaml:base"}
    files:
      recipes/demo/bundle.yaml: |
        base:
          schema: 2
          name: demo
          resources: {}
          roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8}}}
        overide_big: {roles: {agg: {args: {max-running-requests: 512}}}}
    """,
)
def ignored_block(fleet: Fleet) -> Iterator[Finding]:
    for document in fleet.workspace.reader.documents:
        root = document.root
        if root.layer != "recipe" or "base" not in root.entries:
            continue
        for key, node in root.entries.items():
            name = str(key)
            if name in ("base", "schema", FRAGMENTS) or name.startswith((OVERRIDE, ZIP)):
                continue
            if "&" in node.source.line(node.key_line):  # it is there to hold an anchor
                continue
            if meant := _meant_variant(name, node):
                yield warning(
                    f"{name} is not a variant, so it is ignored", node, key=True, fix=f"write {meant}"
                )
            elif name in _recipe_keys():
                yield warning(f"{name} is beside base, not in it, so it is ignored", node, key=True)


def _meant_variant(name: str, block: Node) -> str | None:
    """The variant's key that a misspelt one, such as `overide_big` or a bare `big`, was meant to be."""
    words = re.split(r"[-_ ]", name)
    for count, prefix in ((1, OVERRIDE), (2, ZIP), (1, ZIP)):
        if closest("_".join(words[:count]) + "_", [prefix], cutoff=0.8):
            return prefix + ("_".join(words[count:]) or "<name>")
    if name in _recipe_keys() or not block.entries or not all(key in _recipe_keys() for key in block.entries):
        return None
    holds_anchor = any("&" in node.source.line(node.key_line or node.line) for _, node in block.walk())
    return None if holds_anchor else OVERRIDE + name
