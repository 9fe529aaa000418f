"""One project in the editor: its open buffers, and its findings as they stand.

Findings come from two checks. A recheck follows an edit at once, and covers what the edit reaches. A survey
is `infx check` itself, and runs on another thread when typing pauses. That thread has its own project, so the
two share nothing that changes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..compile.graph import Graph
from ..files.read.files import Reader
from ..model.diagnostics import CompileError, Diagnostic
from ..model.point import Point, key_of
from ..model.values import grouped
from .disk import BufferedFolder, StampedFolder, real_path
from .recheck import SELECTION_RULES, EditedStretch, after_master_edit, after_recipe_edit, touched_entries
from .revision import EditorProject, Reach

T = TypeVar("T")

FEW_POINTS = 60
"""So many are checked in about a tenth of a second."""


class Outdated(Exception):
    """The project changed while the other thread worked on it."""


class WholeCheck(NamedTuple):
    findings: list[Diagnostic]
    points: int
    graph: Graph
    folder: StampedFolder
    buffers: dict[str, str]


class Session:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.buffers: dict[str, str] = {}
        self.findings: list[Diagnostic] = []
        self.version = 0
        """Counts the changes to the buffers and the disk."""
        self._origin = EditorProject.at(root)
        self._background_origin = EditorProject.at(root)
        self._project: EditorProject | None = None
        self._saved_texts: dict[str, str] = {}
        self._survey: WholeCheck | None = None
        self._watched: StampedFolder | None = None
        self._checked: dict[str, str] = {}
        """The buffers as `findings` describes them."""
        self._edited_entries: set[str] = set()
        self._rechecked_entries: set[str] = set()
        """Since the last survey. An edited entry may use other recipes, and either kind other fragments."""
        self._reach: tuple[tuple[str, str], Reach] | None = None

    @property
    def project(self) -> EditorProject:
        """The current revision."""
        if self._project is None:
            self._project = self._origin.edited(self.buffers)
        return self._project

    def text(self, file: str) -> str:
        """A file's text, or none if it cannot be read."""
        if file in self.buffers:
            return self.buffers[file]
        if file not in self._saved_texts:
            try:
                self._saved_texts[file] = (
                    Reader(BufferedFolder(self._origin.folder, self.buffers)).text(file).text
                )
            except CompileError:
                self._saved_texts[file] = ""
        return self._saved_texts[file]

    def findings_by_file(self) -> dict[str, list[Diagnostic]]:
        """An open file has those of all its names."""
        open_names = {real_path(self.root, file): file for file in self.buffers}
        return grouped(self.findings, lambda each: open_names.get(real_path(self.root, each.file), each.file))

    def is_linked(self, file: str) -> bool:
        """Whether jobs read the file under another name."""
        others = self._survey.graph.files - {file} if self._survey else ()
        return real_path(self.root, file) in (real_path(self.root, other) for other in others)

    def open(self, file: str, text: str) -> bool:
        """Add a buffer, and say whether `findings` already describes it."""
        is_as_surveyed = self._watched is not None and not self._watched.has_changed()
        is_known = is_as_surveyed and text == self.text(file) and not self.project.workspace.is_plain
        if is_known:
            self.buffers[file] = self._checked[file] = text
        else:
            self.edit(file, text)
        return is_known

    def edit(self, file: str, text: str) -> None:
        self.buffers[file] = text
        if self._reach and self._reach[0][0] != file:
            self._reach = None
        self._changed()

    def close(self, file: str) -> None:
        del self.buffers[file]
        self.reread()

    def reread(self) -> None:
        """Forget what was read from disk."""
        self._reach = None
        self._changed()

    def _changed(self) -> None:
        self.version += 1
        self._project = self._watched = None
        self._saved_texts.clear()

    def has_changed_on_disk(self) -> bool:
        """Whether the last survey is outdated by the disk. False while another is due anyway."""
        return self._watched is not None and self._watched.has_changed()

    def reach(self, file: str, text: str | None = None) -> Reach:
        """What depends on a file; with `text`, what would if it held that. The last answer is remembered."""
        question = (file, self.text(file) if text is None else text)
        if self._reach is None or self._reach[0] != question:
            project = self.project if text is None else self._origin.edited(self.buffers | {file: text})
            self._reach = question, project.reach(file, self._keys_reached_by(file))
        return self._reach[1]

    def _points_reached_by(self, file: str) -> set[str]:
        return self._survey.graph.points_reached_by(file) if self._survey else set()

    def _keys_reached_by(self, file: str) -> list[str]:
        """The entries that may use a file. With none, every entry has to be looked at."""
        keys = set(map(key_of, self._points_reached_by(file)))
        if not keys or self.project.workspace.is_plain:
            return []
        is_recipe = self.project.kind_of(file) == "recipe"
        return sorted(keys | (self._edited_entries if is_recipe else self._rechecked_entries))

    def recheck(self) -> bool:
        """Bring `findings` up to date after an edit of one buffer. False if a survey would be as quick."""
        edited = [file for file, text in self.buffers.items() if self._checked.get(file) != text]
        if self._survey is None or self._survey.points <= FEW_POINTS:
            return False
        if not edited:
            return self._checked.keys() == self.buffers.keys()
        file, kind = edited[0], self.project.kind_of(edited[0])
        if len(edited) > 1 or file not in self._checked:
            return False
        edit, keys = (
            EditedStretch.between(file, self._checked[file], self.buffers[file]),
            self._keys_reached_by(file),
        )
        if kind == "master":
            before = self._origin.edited(self._checked).tree(file)
            keys = touched_entries(before, self.project.tree(file), edit)
            if not keys or sum(key_of(id) in keys for id in self._points_reached_by(file)) > 2 * FEW_POINTS:
                return False
            self.findings = after_master_edit(self.findings, self.project, edit, keys)
            self._edited_entries.update(keys)
        elif kind == "recipe" or (keys and len(self._points_reached_by(file)) <= FEW_POINTS):
            self.findings = after_recipe_edit(self.findings, self.project, edit, keys)
        else:
            return False
        self._checked = dict(self.buffers)
        self._rechecked_entries.update(keys)
        return True

    def prepare(self) -> None:
        """Index the graph and parse the masters on this thread, so that the first edit waits for neither."""
        if self._survey and self._survey.points > FEW_POINTS:
            self._points_reached_by("")
        with suppress(CompileError):
            _ = self.project.workspace.masters

    def background(self, work: Callable[[EditorProject], T]) -> Callable[[], T]:
        """`work` on the current revision, as a function for the other thread to call."""
        buffers, version = dict(self.buffers), self.version

        def run() -> T:
            self._require(version)
            return work(self._background_origin.edited(buffers))

        return run

    def surveyor(self) -> Callable[[], WholeCheck]:
        """A function for the other thread to call. It raises `Outdated` once its result is of no use."""
        return partial(self._run_survey, dict(self.buffers), self.version)

    def _run_survey(self, buffers: dict[str, str], version: int) -> WholeCheck:
        def while_current(points: Sequence[Point]) -> Iterator[Point]:
            for point in points:
                self._require(version)
                yield point

        self._require(version)
        real_path.cache_clear()
        folder = StampedFolder(self._origin.folder)
        try:
            project = self._background_origin.edited(buffers, folder)
            # Plain recipes do not depend on each other, and their folder may be as large as a home folder.
            files = list(buffers) if project.workspace.is_plain else None
        except CompileError as error:
            return WholeCheck(error.diagnostics, 0, Graph(), folder, buffers)
        if files == []:
            return WholeCheck([], 0, Graph(), folder, buffers)
        report = project.findings(files=files or (), progress=while_current)
        findings = [finding for finding in report.diagnostics if finding.rule not in SELECTION_RULES]
        return WholeCheck(findings, report.points, project.workspace.graph, folder, buffers)

    def _require(self, version: int) -> None:
        if version != self.version:
            raise Outdated

    def accept(self, survey: WholeCheck) -> None:
        """Take the survey of the current revision."""
        self._survey, self._watched, self._checked = survey, survey.folder, self.buffers | survey.buffers
        self.findings = survey.findings
        self._edited_entries.clear()
        self._rechecked_entries.clear()
