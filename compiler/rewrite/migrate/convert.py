"""The files of the native project, from the entries that can be converted."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile

from ...catalog.flags.store import FOLDER as CATALOG
from ...check.rules.setup import script_folders
from ...compile.load.recipes import RecipeFile
from ...compile.resolve.expand import kind
from ...files.read.layout import BASELINE, CHANGELOG, CLUSTERS, NATIVE, REFUSALS, SETTINGS, is_master
from ...files.read.parse import Document
from ...files.read.schema import is_allowed
from ...files.write.writer import text_of
from ...files.write.written import Written, as_written, fresh
from ...model.point import Kind
from .clusters import ClusterFiles
from .findings import Remark, repeats, where
from .old import OldEntry, OldProject
from .recipes import converted, lane_fragments, plain_text, read, refused_beside_telemetry, unknown_keys
from .rows import convert_entry, row_findings, with_file_header

Texts = dict[tuple[str, tuple[Kind, ...], str], str]
"""Converted recipes, by their file and by all else that their text depends on."""

_UNCONFIRMED = "unconfirmed-keys"
_ABOUT_UNCONFIRMED = (
    "# A released srtctl refuses these keys, so `infx check` warns of each. Correct one that is misspelt,",
    "# and move one that your own srtctl takes to allow-keys.",
)


class Conversion:
    """One attempt at converting some entries. `files` holds the new project's texts, by path.

    `texts` caches the converted recipes, so that another attempt with fewer entries can reuse them.
    """

    def __init__(self, old: OldProject, entries: list[OldEntry], texts: Texts) -> None:
        self._old = old
        self._entries = {entry.key: entry for entry in entries}
        self._texts = texts
        self.findings: list[Remark] = []
        self._fragments = lane_fragments(entries) | self._carried(old.layout.fragments, NATIVE.fragments)
        self._clusters = clusters = ClusterFiles(old, entries)
        self.files = self._fragments | clusters.files()
        for folder in old.curve_folders[:1]:
            self.files |= self._carried(folder, NATIVE.acceptance)
            if folder != old.layout.acceptance:
                self.findings.append(Remark("curves", f"{folder}/ -> {NATIVE.acceptance}/"))
        if changelog := old.reader.load(CHANGELOG, "changelog"):
            self.files[CHANGELOG] = plain_text(changelog.root)
        for master in old.masters:
            self._add_master(master)
        self._add_settings()
        self.findings += [*clusters.findings, *self._left_behind()]

    def _carried(self, folder: str, new_folder: str) -> dict[str, str]:
        """The texts of the YAML files in an old folder, by their paths in the new one."""
        reader = self._old.reader
        documents = (reader.load(path, "fragment") for path in reader.files.names(folder, recursive=True))
        return {
            new_folder + document.file.removeprefix(folder): plain_text(document.root)
            for document in documents
            if document
        }

    @cached_property
    def _shared(self) -> dict[str, Written]:
        return {path: read(self._fragments[path]) for path in lane_fragments([])}

    def _add_master(self, master: Document) -> None:
        before = with_file_header(as_written(master.root))
        kept = {key: entry for key, entry in before.entries.items() if key in self._entries}
        after = before.holding(
            {key: self._add_entry(self._entries[key], entry) for key, entry in kept.items()}
        )
        if kept:
            first = next(iter(kept))
            above = dropwhile(lambda line: not line, after.entries[first].above)
            after = after.put((first,), replace(after.entries[first], above=tuple(above)))
            is_same = after.identity == before.identity and not master.repeats
            path = f"{NATIVE.masters}/{posixpath.basename(master.file)}"
            self.files[path] = plain_text(master.root) if is_same else text_of(after)
            self.findings += repeats(master)

    def _add_entry(self, entry: OldEntry, written: Written) -> Written:
        """Convert an entry's recipes into `files`, and return the entry as the new master has it."""
        if not entry.references:
            self.findings.append(Remark("own-launcher", entry.key, where(entry.node)))
            return written
        recipes = list(dict.fromkeys(reference.recipe for reference in entry.references))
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
        self.findings += [finding for recipe in recipes for finding in repeats(recipe.document, entry.key)]
        return convert_entry(entry, written, folder, paths)

    def _is_taken(self, path: str, text: str) -> bool:
        """Whether another recipe has the place, as when both of the old recipe trees have the path."""
        return self.files.get(f"{NATIVE.masters}/{path}", text) != text

    def _recipe_text(self, entry: OldEntry, recipe: RecipeFile) -> str:
        if not entry.whole:
            return plain_text(recipe.root)
        users = [
            row
            for row in entry.rows
            if any(reference.recipe is recipe for reference in row.references.values())
        ]
        kinds = tuple(sorted({kind(user.row) for user in users}))
        identity = (recipe.file, kinds, "".join(fragment.identity for fragment in self._shared.values()))
        if identity not in self._texts:
            self._texts[identity] = converted(recipe, kinds, self._shared)
        return self._texts[identity]

    def _patched_keys(self) -> Iterator[tuple[str, Remark]]:
        """Each key that a released srtctl refuses, as the settings spell it, and what to say of it."""
        for entry in self._entries.values():
            bound = [reference for reference in entry.references if reference not in entry.videos]
            for original in (original for reference in bound for original in reference.originals):
                for name, node, advice in unknown_keys(original, self._old.workspace):
                    text = f"{name}; {advice}" if advice else name
                    yield name, Remark("unknown-keys", text, where(node), entry.key)
            for row in entry.rows if entry.whole and entry.multinode else ():
                for name in refused_beside_telemetry(row):
                    yield name, Remark("patched-telemetry", name, key=entry.key)

    def _add_settings(self) -> None:
        """Keys that nobody has vouched for are admitted as unconfirmed, so that `check` goes on warning."""
        settings = self._old.workspace.settings
        allowed = settings.read("allow-keys", default=[])
        unconfirmed = list(settings.read(_UNCONFIRMED, default=[]))
        known = len(unconfirmed)
        for name, finding in self._patched_keys():
            if not is_allowed((name,), allowed):
                self.findings.append(finding)
                unconfirmed += [] if is_allowed((name,), unconfirmed) else [name]
        own = self._old.reader.load(SETTINGS, "settings")
        if len(unconfirmed) > known:
            written = as_written(own.root) if own else Written({})
            listed = written.get(_UNCONFIRMED) or fresh([]).under(_ABOUT_UNCONFIRMED)
            listed = listed.holding([*listed.items, *map(Written, unconfirmed[known:])])
            self.files[SETTINGS] = text_of(written.put((_UNCONFIRMED,), listed))
        elif own:
            self.files[SETTINGS] = plain_text(own.root)

    def _left_behind(self) -> Iterator[Remark]:
        """A finding for each recipe and master of the old project that the new one does not use."""
        old, scripts = self._old, f"{script_folders(self._old.layout)[0]}/"
        recipes = {path for path in old.recipe_files if not path.startswith(scripts)}
        for path in dict.fromkeys(old.files.names(old.layout.masters, recursive=True) + old.recipe_files):
            if path not in self._used and (is_master(path) or path in recipes):
                yield Remark("other-master" if is_master(path) else "unused", path)

    @cached_property
    def _used(self) -> set[str]:
        used = {reference.recipe.file for entry in self._entries.values() for reference in entry.references}
        return used | {master.file for master in self._old.masters}

    @property
    def accounted(self) -> set[str]:
        """The old files and folders that are converted, or of which the findings speak already."""
        layout = self._old.layout
        folders = (layout.single_node, layout.multi_node, *self._old.curve_folders[:1], layout.fragments)
        own = (CLUSTERS, CATALOG, REFUSALS, layout.runners or "", CHANGELOG, SETTINGS, BASELINE)
        return {*self._used, *folders, *own}
