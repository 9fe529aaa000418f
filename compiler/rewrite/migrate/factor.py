"""Removing the copying from a native project: first bundles, then shared fragments."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, count

from ...compile.job import Job
from ...compile.load.master_rules import REFERENCES
from ...compile.load.recipes import FRAGMENTS
from ...compile.load.selectors import OVERRIDE, ZIP
from ...compile.workspace import Workspace
from ...files.read.files import whole_file
from ...files.read.layout import NATIVE, is_master
from ...files.write.writer import text_of
from ...files.write.written import Written, as_written, fresh
from ...model.diagnostics import plural
from ...model.tree import Node, merge
from ...model.values import canonical, grouped
from .bundles import bundle
from .draft import row_of
from .families import families, sibling
from .findings import Remark
from .naming import common_words, name_in_id, override_names
from .rows import with_rows
from .sharing import BaseRecipe, Fragment, shared_fragments, without
from .tidy import bare, spaced, with_anchors
from .traits import common_traits

_NAMES_WIDTH = 100
"""The longest list of fragments that is written on one line."""


class Factoring:
    """`files` is the project that `workspace` compiled to `jobs`, with less written twice.

    The files of a plain project name its jobs, so there every recipe stays where it is.
    """

    def __init__(self, files: Mapping[str, str], workspace: Workspace, jobs: Iterable[Job]) -> None:
        self.files = dict(files)
        self._users = grouped(jobs, lambda job: job.composition.recipe.file)
        self._recipes = {path: users[0].composition.recipe for path, users in self._users.items()}
        self._written = {
            path: _with_header(as_written(recipe.root)) for path, recipe in self._recipes.items()
        }
        self._moves: dict[str, str] = {}
        self._new_bundles: set[str] = set()
        self._rewritten: set[str] = set()
        self._shared: list[Fragment] = []

        for siblings in [] if workspace.is_plain else self._sibling_groups():
            self._bundle_siblings(siblings)
        existing = workspace.files.names(NATIVE.fragments, recursive=True)
        taken = {path.removeprefix(f"{NATIVE.fragments}/").removesuffix(".yaml") for path in existing}
        for fragment in shared_fragments([self._holder(path) for path in self._written], taken):
            self._share(fragment)
        for path in sorted(self._rewritten):
            file = self._written[path]
            self.files[path] = text_of(with_anchors(spaced(file)) if path in self._new_bundles else file)
        for master in workspace.reader.documents if self._moves else ():
            if master.file in workspace.masters.paths:
                self._repoint(master.root)

    @property
    def findings(self) -> list[Remark]:
        inside = f"{NATIVE.masters}/"
        moves = (
            f"{old.removeprefix(inside)} -> {new.removeprefix(inside)}" for old, new in self._moves.items()
        )
        findings = [Remark("moved", move) for move in moves]
        for fragment in self._shared:
            jobs = [job for holder in fragment.holders for job in holder.users]
            text = f"{NATIVE.fragment(fragment.name)}: {plural(len(fragment.holders), 'recipe')}"
            keys = dict.fromkeys(job.point.config_key for job in jobs)
            findings += [Remark("shared", text, key=key) for key in keys]
        return findings

    def _sibling_groups(self) -> list[list[str]]:
        """The plain recipes that the same entries use, over the same fragments and in the same layout."""
        groups: dict[str, list[str]] = {}
        for path, recipe in self._recipes.items():
            if not recipe.is_bundle and recipe.root.get("name"):
                keys = sorted({job.point.config_key for job in self._users[path]})
                likeness = [keys, recipe.root.read(FRAGMENTS), recipe.root.read("schema")]
                groups.setdefault(canonical(likeness), []).append(path)
        return [paths for paths in groups.values() if len(paths) > 1]

    def _bundle_siblings(self, paths: list[str]) -> None:
        siblings = [sibling(path, common_traits(self._users[path]), self._written[path]) for path in paths]
        for family in families(siblings):
            if len(family.paths) > 1:
                self._bundle(*family)

    def _bundle(self, words: tuple[str, ...], paths: list[str]) -> None:
        """Replace sibling recipes with one bundle, if one can give them all. `words` go into its name."""
        points = {path: [row_of(job) for job in self._users[path]] for path in paths}
        in_ids = {
            path: {
                name
                for job in self._users[path]
                if not row_of(job).is_eval and (name := name_in_id(job.point))
            }
            for path in paths
        }
        names = override_names(points, in_ids)
        users = [job for path in names for job in self._users[path]]
        recipes = {name: bare(self._written[path]) for path, name in names.items()}
        file = bundle(recipes, _lower_layers(users)) if len(names) > 1 else None
        if file is None:
            return
        target = self._bundle_path(list(names), "-".join([users[0].point.config_key, *words]))
        for path, name in names.items():
            self._moves[path] = f"{target}:{OVERRIDE}{name}"
            del self.files[path], self._written[path]
        self._written[target], self._users[target] = file, users
        self._new_bundles.add(target)
        self._rewritten.add(target)

    def _bundle_path(self, paths: list[str], name: str) -> str:
        """A free path for a bundle, beside its members.

        If `name` is taken there, it gains the words that the members' names share, or else a number.
        """
        folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        name = name.replace(":", "-")
        longer = "-".join([name, *common_words(paths, but=f"{folder}/{name}")])
        targets = (
            f"{folder}/{stem}.yaml"
            for stem in chain([name, longer], (f"{name}-{number}" for number in count(2)))
        )
        return next(
            path for path in targets if path in paths or not (self._is_taken(path) or is_master(path))
        )

    def _is_taken(self, path: str) -> bool:
        return path in self._written or path in self.files

    def _holder(self, path: str) -> BaseRecipe:
        file, users = self._written[path], self._users[path]
        block = file.entries.get("base", file)
        variants = [value for key, value in file.entries.items() if str(key).startswith((OVERRIDE, ZIP))]
        return BaseRecipe(path, block, variants, users, common_traits(users), _lower_layers(users))

    def _share(self, fragment: Fragment) -> None:
        """Write a shared fragment, and make each of its holders include it in place of its values."""
        self._shared.append(fragment)
        self.files[NATIVE.fragment(fragment.name)] = text_of(with_anchors(bare(fragment.content)))
        for holder in fragment.holders:
            file = self._written[holder.path]
            base = ("base",) if "base" in file.entries else ()
            block = without(file.entries.get("base", file), fragment.content)
            listed = block.get(FRAGMENTS) or fresh([], flow=True)
            listed = listed.holding([*listed.items, Written(fragment.name)])
            if len(repr(listed.plain)) > _NAMES_WIDTH:
                listed = replace(listed, opener="", indented=True)
            first = {key: block.entries[key] for key in ("schema", "name") if key in block.entries}
            block = block.holding(first | {FRAGMENTS: listed} | block.entries | {FRAGMENTS: listed})
            self._written[holder.path] = file.put(base, block)
            self._rewritten.add(holder.path)

    def _repoint(self, root: Node) -> None:
        """Rewrite a master so that its rows name the bundles that their recipes moved into."""
        master = as_written(root)
        entries = {
            key: with_rows(
                entry, partial(self._repointed, f"{NATIVE.masters}/{entry.plain.get('srt-recipe-dir')}/")
            )
            for key, entry in master.entries.items()
        }
        self.files[root.source.file] = text_of(master.holding(entries))

    def _repointed(self, folder: str, row: Written) -> Written:
        for field in REFERENCES:
            if (old := row.get(field)) and (new := self._moves.get(f"{folder}{old.value}")):
                row = row.put((field,), old.holding(new.removeprefix(folder)))
        return row


def _with_header(file: Written) -> Written:
    """The comments over a file's first key, and those that follow its opening name, are about the file."""
    keys = list(file.entries)
    for key in keys[: 2 if keys[:1] == ["name"] else 1]:
        child = file.entries[key]
        file = replace(file.put((key,), replace(child, above=())), above=(*file.above, *child.above))
    lines = zip(("#", *file.above), file.above, strict=False)
    return replace(
        file, above=tuple(line for previous, line in lines if line or previous)
    )  # one blank in a row


def _lower_layers(users: Iterable[Job]) -> list[Node]:
    """What lies under a recipe, once for each way that the points compose it."""
    stacks = {}
    for composition in dict.fromkeys(job.composition for job in users):
        layers = composition.layers
        own = next(index for index, layer in enumerate(layers) if layer.vertex.kind == "recipe")
        stack = reduce(merge, [layer.tree for layer in layers[:own]], whole_file("").giving({}))
        stacks[canonical(stack.plain)] = stack
    return list(stacks.values())
