"""What the commands need of a project beyond the library. It is not exported, so it may change."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from .compile import Progress
from .diagnostics import failure
from .project import Project, StrPath

if TYPE_CHECKING:
    from .bump.run import Bump
    from .check.coverage import Coverage
    from .check.run import Report
    from .check.startup.record import Record
    from .review.comparison import Staleness
    from .review.drawing import Drawing


class CommandProject(Project):
    def update_baseline(self, progress: Progress = iter) -> Report:
        """Record the whole project's findings in the baseline, and report what is left."""
        from .check.baseline import without_baselined, write_baseline

        with self._lock:
            report = self.check(baseline=False, progress=progress)
            write_baseline(self._root, report)
            self._reread()
            return without_baselined(report, self._workspace)

    def fix(self, *patterns: str) -> dict[str, int]:
        """Delete the pinned keys that only repeat the row, and return how many went from each file."""
        from .check.fix import plan_fixes, write_fixes

        with self._lock:
            fixes = plan_fixes(self._workspace, patterns)
            write_fixes(self._root, fixes)
            self._reread()
        return {file: fix.pins for file, fix in fixes.items()}

    def bump(
        self, image: str | None, *patterns: str, dry_run: bool = False, progress: Progress = iter
    ) -> Bump:
        """Move the matching points to an image, and rename what it renamed. Without one, only rename."""
        from .bump.journal import write_files
        from .bump.run import plan_bump

        with self._lock:
            bump = plan_bump(self._root, self._workspace, image, patterns, progress)
            if bump.after and not dry_run:
                write_files(self._root, self._workspace.files, bump.before, bump.after)
                self._reread()
            return bump

    def finish_edits(self, *, dry_run: bool = False) -> list[str]:
        """Finish a bump that was interrupted, and return its files."""
        from .bump.journal import JOURNAL, finish, is_unfinished

        if dry_run and is_unfinished(self._root):
            raise failure(
                "bump", f"a run was interrupted, and left {JOURNAL}", fix="finish it: drop --dry-run"
            )
        with self._lock:
            files = finish(self._root, self._workspace.files)
            self._reread()
            return files

    def coverage(self, *patterns: str, progress: Progress = iter) -> Coverage:
        """Which flag tables and model records the matching points lack."""
        from .check.coverage import coverage

        with self._lock:
            return coverage(self._workspace, patterns, progress)

    def refusal_records(self) -> dict[str, Record]:
        """The project's own sound records of start-up refusals."""
        from .check.startup.own import OwnRecords

        with self._lock:
            return self._workspace.shared(OwnRecords).records

    def staleness(self, output_dir: StrPath, *patterns: str, progress: Progress = iter) -> Staleness:
        """How a generated folder differs from what `generate` would write now."""
        from .review.comparison import against_folder

        with self._lock:
            staleness = against_folder(self._workspace, Path(output_dir), patterns, progress)
            self._accept(staleness.diff.new.diagnostics)
            return staleness

    def graph(self, *patterns: str, file: str | None = None, progress: Progress = iter) -> Drawing:
        """What the matching points depend on. With `file`, only the points that it reaches."""
        from .review.drawing import drawing_of

        with self._lock:
            return drawing_of(self._root, self._workspace, patterns, file, progress)

    def install_schemas(self, recipe_layout: int = 2) -> dict[str, Any]:
        """Copy the JSON Schemas into the project, and return the editor settings that use them."""
        from . import editor
        from .plain.discovery import recipe_files

        workspace = self._workspace
        plain_recipes = recipe_files(workspace) if workspace.is_plain else []
        editor.install_schemas(self._root, workspace.edition.row_fields, is_plain=bool(plain_recipes))
        return editor.editor_settings(workspace.layout, editor.FOLDER, recipe_layout, plain_recipes)

    def _reread(self) -> None:
        self._workspace = self._workspace.revised(self._workspace.files, is_current=True)
