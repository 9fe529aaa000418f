"""The files of the native project, from the entries that can be converted."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile

from ..load.layout import CHANGELOG, NATIVE, SETTINGS, is_master
from ..load.parse import Document
from ..load.recipes import RecipeFile
from ..load.schema import is_allowed
from ..model.point import Kind
from ..model.values import show
from ..resolve.expand import kind
from .clusters import Clusters
from .findings import Finding, where
from .old import OldEntry, OldProject
from .recipes import converted, lane_fragments, plain_text, read, refused_beside_telemetry, unknown_keys
from .rows import convert_entry, row_findings, with_file_header
from .writer import text_of
from .written import Written, as_written, fresh

Texts = dict[tuple[str, tuple[Kind, ...], str], str]
"""Converted recipes, by their file and by all else that their text depends on."""


class Conversion:
    """`files` is the new project. `texts` may be shared with an earlier attempt at the same one."""

    def __init__(self, old: OldProject, entries: list[OldEntry], texts: Texts) -> None:
        self._old = old
        self._entries = {entry.key: entry for entry in entries}
        self._texts = texts
        self.findings: list[Finding] = []
        self._fragments = lane_fragments(entries) | self._carried(old.layout.fragments, NATIVE.fragments)
        self._clusters = clusters = Clusters(old, entries)
        self.files = (
            self._fragments | clusters.files() | self._carried(old.layout.acceptance, NATIVE.acceptance)
        )
        if changelog := old.reader.load(CHANGELOG, "changelog"):
            self.files[CHANGELOG] = plain_text(changelog.root)
        for master in old.masters:
            self._add_master(master)
        self._add_settings()
        self.findings += [*clusters.findings, *self._left_behind()]

    def _carried(self, folder: str, new_folder: str) -> dict[str, str]:
        reader = self._old.reader
        documents = (reader.load(path, "fragment") for path in reader.files.names(folder, recursive=True))
        return {
            new_folder + each.file.removeprefix(folder): plain_text(each.root) for each in documents if each
        }

    @cached_property
    def _shared(self) -> dict[str, Written]:
        return {path: read(self._fragments[path]) for path in lane_fragments([])}

    def _add_master(self, master: Document) -> None:
        before = with_file_header(as_written(master.root))
        kept = {key: each for key, each in before.entries.items() if key in self._entries}
        after = before.holding({key: self._add_entry(self._entries[key], each) for key, each in kept.items()})
        if kept:
            first = next(iter(kept))
            above = dropwhile(lambda line: not line, after.entries[first].above)
            after = after.put((first,), replace(after.entries[first], above=tuple(above)))
            is_same = after.identity == before.identity and not master.repeats
            path = f"{NATIVE.masters}/{posixpath.basename(master.file)}"
            self.files[path] = plain_text(master.root) if is_same else text_of(after)
            self.findings += _repeats(master, "")

    def _add_entry(self, entry: OldEntry, written: Written) -> Written:
        if not entry.rows:
            self.findings.append(Finding("own-launcher", entry.key, where(entry.node)))
            return written
        recipes = list(dict.fromkeys(each.recipe for each in entry.references))
        root = f"{self._old.recipe_root(entry)}/"
        inside = {recipe.file: recipe.file.removeprefix(root) for recipe in recipes}
        folder = str(entry.node.read("srt-recipe-dir", default=""))
        folder = folder or posixpath.commonpath([posixpath.dirname(path) for path in inside.values()])
        paths = {file: path.removeprefix(f"{folder}/") for file, path in inside.items()}
        texts = {paths[recipe.file]: self._recipe_text(entry, recipe) for recipe in recipes}
        while not folder or any(self._is_taken(f"{folder}/{path}", text) for path, text in texts.items()):
            folder = posixpath.normpath(f"{entry.key}/{folder}")
        self.files |= {f"{NATIVE.masters}/{folder}/{path}": text for path, text in texts.items()}
        if entry.whole:
            self.findings += row_findings(entry)
        if label := self._clusters.runners.get(entry.key):
            written = written.put(("runner",), written.entries["runner"].holding(label))
        self.findings += [each for recipe in recipes for each in _repeats(recipe.document, entry.key)]
        return convert_entry(entry, written, folder, paths)

    def _is_taken(self, path: str, text: str) -> bool:
        """Whether another recipe has the place, as when both of the old recipe trees have the path."""
        return self.files.get(f"{NATIVE.masters}/{path}", text) != text

    def _recipe_text(self, entry: OldEntry, recipe: RecipeFile) -> str:
        if not entry.whole:
            return plain_text(recipe.root)
        users = [row for row in entry.rows if any(each.recipe is recipe for each in row.references.values())]
        kinds = tuple(sorted({kind(each.row) for each in users}))
        identity = (recipe.file, kinds, "".join(each.identity for each in self._shared.values()))
        if identity not in self._texts:
            self._texts[identity] = converted(recipe, kinds, self._shared)
        return self._texts[identity]

    def _patched_keys(self) -> Iterator[Finding]:
        for entry in (entry for entry in self._entries.values() if entry.whole):
            for original in (original for each in entry.references for original in each.originals):
                for name in unknown_keys(original, self._old.workspace.checker):
                    yield Finding("allow-keys", name, "", entry.key)
            for row in entry.rows if entry.multinode else ():
                for name in refused_beside_telemetry(row):
                    yield Finding("patched-telemetry", name, "", entry.key)

    def _add_settings(self) -> None:
        allowed = list(self._old.workspace.settings.read("allow-keys", default=()))
        known = len(allowed)
        for finding in self._patched_keys():
            self.findings.append(finding)
            allowed += [] if is_allowed((finding.text,), allowed) else [finding.text]
        own = self._old.reader.load(SETTINGS, "settings")
        if len(allowed) > known:
            settings = as_written(own.root) if own else Written({})
            listed = settings.get("allow-keys") or fresh([]).under(["# What only a patched srtctl takes."])
            listed = listed.holding([*listed.items, *map(Written, allowed[known:])])
            self.files[SETTINGS] = text_of(settings.put(("allow-keys",), listed))
        elif own:
            self.files[SETTINGS] = plain_text(own.root)

    def _left_behind(self) -> Iterator[Finding]:
        old = self._old
        used = {each.recipe.file for entry in self._entries.values() for each in entry.references}
        used |= {each.file for each in old.masters}
        for path in dict.fromkeys(old.files.names(old.layout.masters, recursive=True) + old.recipe_files):
            if path not in used and (is_master(path) or path in old.recipe_files):
                yield Finding("other-master" if is_master(path) else "unused", path)


def _repeats(document: Document, key: str) -> Iterator[Finding]:
    for each in document.repeats:
        lost = f"replaced {show(each.lost.plain, 200)}" if each.differs else "is the same"
        text = f"{each.key}: {show(each.kept.plain, 200)} {lost} (line {each.lost.key_line})"
        yield Finding("repeat", text, where(each.kept), key)
