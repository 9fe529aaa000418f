"""The library's one door. The command line goes through it too."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from .model.diagnostics import CompileError, Diagnostic, collate, failure, raise_errors
from .model.point import Point

if TYPE_CHECKING:  # these are imported when first used, so that a launcher does not wait for them
    from .check.coverage import Coverage
    from .check.engine.command import EngineCommand, EngineProgress
    from .check.refusals.record import Record
    from .check.run import Report
    from .compile.bound import BoundRecipe
    from .compile.build import Progress
    from .compile.vary import Variation
    from .results.report import Results
    from .review.comparison import Comparison, Staleness
    from .review.drawing import Drawing
    from .review.explain import Explanation
    from .rewrite.add.run import Addition
    from .rewrite.bump.run import Bump
    from .rewrite.change import Change
    from .rewrite.pins.fix import PinFix
    from .submit.matrix import Matrix
    from .submit.plan import Plan
    from .submit.status import JobStatus, Status
    from .submit.sweep import Sweep

StrPath = str | os.PathLike[str]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """For a few seconds' work that keeps nearly all it makes. Scanning that takes a quarter of the time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Project:
    """An open project. It reads each file once, when first needed, and threads may share it."""

    def __init__(
        self,
        path: StrPath = ".",
        *,
        config_files: Iterable[StrPath] = (),
        runner_config: StrPath | None = None,
        srtslurm: StrPath | None = None,
    ) -> None:
        from .compile.workspace import open_folder

        self._root, self._workspace = open_folder(path, config_files, runner_config, srtslurm)
        self._lock = RLock()
        self._warnings: dict[Diagnostic, None] = {}

    @classmethod
    def open(
        cls,
        path: StrPath = ".",
        *,
        config_files: Iterable[StrPath] = (),
        runner_config: StrPath | None = None,
        srtslurm: StrPath | None = None,
    ) -> Self:
        """Open the project in `path`. `config_files` replace its masters, and `runner_config` its runners.

        `srtslurm` names a plain project's `srtslurm.yaml`, in place of the one that srtctl would find there.
        """
        return cls(path, config_files=config_files, runner_config=runner_config, srtslurm=srtslurm)

    @property
    def root(self) -> Path:
        return self._root

    @property
    def warnings(self) -> list[Diagnostic]:
        """The warnings and notes from `points` and `generate` so far."""
        with self._lock:
            return collate(self._warnings)

    def points(self, *patterns: str) -> list[Point]:
        """The points of the config keys that match, or of all, in matrix order."""
        from .compile.build import list_points

        with self._lock, _collector_paused():
            points, diagnostics = list_points(self._workspace, patterns)
            self._accept(diagnostics)
            return points

    def point(self, id: str) -> Point:
        """The point with this id, or the only one that has it as a part of its id."""
        from .compile.build import named_point

        with self._lock:
            return named_point(self._workspace, id)

    def bind(self, point: Point, *, cluster: str | None = None, overrides: Iterable[str] = ()) -> BoundRecipe:
        """The complete recipe of a point.

        `cluster` chooses among those of the point's label. `overrides` are `PATH=VALUE`, as for `--set`.
        """
        return self._bind(point, cluster, overrides, [])

    def bind_environment(
        self, environ: Mapping[str, str], *, cluster: str | None = None, overrides: Iterable[str] = ()
    ) -> BoundRecipe:
        """As `bind`, for the point that a job's variables describe. No master is read."""
        from .compile.resolve.environment import point_from

        with self._lock:
            point, warnings = point_from(environ, self._workspace.checker, self._workspace.edition)
        return self._bind(point, cluster, overrides, warnings)

    def generate(self, output_dir: StrPath, *patterns: str, progress: Progress = iter) -> list[Point]:
        """Write the matching points' recipes and a manifest, all or nothing, and return the points."""
        from .compile.build import build_jobs
        from .compile.output import folder_contents, write_folder

        with self._lock, _collector_paused():
            build = build_jobs(self._workspace, patterns, progress)
            self._accept(build.diagnostics)
            contents = folder_contents(build.jobs)
        sources = {file for job in build.jobs for file in job.files}
        warnings = write_folder(Path(output_dir), contents, [self._root / file for file in sources])
        with self._lock:
            self._accept(warnings)
        return [job.point for job in build.jobs]

    def check(
        self,
        *patterns: str,
        paths: Iterable[StrPath] = (),
        image: str | None = None,
        baseline: bool = True,
        srtctl: StrPath | None = None,
        engine: str | None = None,
        models: StrPath | None = None,
        engine_progress: EngineProgress | None = None,
        vary: Iterable[str] = (),
        processes: int = 1,
        progress: Progress = iter,
    ) -> Report:
        """Compile the matching points and apply every rule. Faults are in the report, not raised.

        `image` judges them as if they ran that image. `baseline` leaves the recorded findings out.
        `paths` select the points that these files, `file:selector` or folders of the project reach.
        `srtctl` is a Python interpreter, which is run to put every job through its srtctl's loader.
        `engine` is a command that starts a Python with SGLang or vLLM, which then judges every worker. It
        finds models' configs in `models`. `engine_progress` is told how many of how many it has answered.
        `vary` is as for a `Sweep`: each job is checked with every combination of these values.
        `processes` lets up to so many share a large project, unless this one has threads.
        """
        from .check.baseline import without_baselined
        from .check.run import check
        from .check.varied import for_each_variation

        with self._lock, nullcontext() if engine or srtctl else _collector_paused():
            inside = [os.path.relpath(self._root / path, self._root) for path in paths]
            python = None if srtctl is None else os.fspath(srtctl)

            asked = self._engine_command(engine, models, engine_progress)

            def checked(variation: Variation) -> Report:
                report = check(
                    self._workspace,
                    patterns,
                    image,
                    progress,
                    inside,
                    python,
                    variation=variation,
                    engine=asked,
                    processes=processes,
                )
                return without_baselined(report, self._workspace) if baseline else report

            return for_each_variation(list(vary), checked)

    def diff(self, base: str, *patterns: str, progress: Progress = iter) -> Comparison:
        """What changed in the matching points since a git revision, and what the changelog leaves out."""
        from .review.comparison import against_revision

        with self._lock, _collector_paused():
            return against_revision(self._root, self._workspace, base, patterns, progress)

    def explain(self, id: str, path: str | None = None) -> Explanation:
        """Where the value at a dotted path of a point's recipe came from, or every value."""
        from .compile.build import attempt_job
        from .review.explain import Explanation, annotated, explain

        with self._lock:
            job, diagnostics = attempt_job(self._workspace, self.point(id))
            if job is None:
                raise CompileError(diagnostics)
            return Explanation(
                annotated(job.tree) if path is None else explain(job, path), collate(diagnostics)
            )

    def add(
        self,
        *recipes: StrPath,
        runner: str,
        config_key: str | None = None,
        srtslurm: StrPath | None = None,
        skip_errors: bool = False,
        dry_run: bool = False,
        progress: Progress = iter,
        **facts: Any,
    ) -> Addition:
        """Take whole recipes into the project, as rows. `facts` are options of `infx add`, such as `isl`."""
        from .rewrite.add.run import AddRequest, add

        named, site = [os.fspath(path) for path in recipes], None if srtslurm is None else Path(srtslurm)
        request = AddRequest(named, runner, config_key, facts, site, skip_errors, dry_run)
        with self._lock:
            addition = add(self._workspace, request, progress)
            self._reread()
            return addition

    def matrix(self, sweep: Sweep | None = None, *, env: bool = False, progress: Progress = iter) -> Matrix:
        """A sweep's jobs, what each asks Slurm for, and their cost. `env` adds each job's variables."""
        from .submit.matrix import matrix
        from .submit.sweep import Sweep

        with self._lock, _collector_paused():
            return matrix(self._workspace, self._root, sweep or Sweep(), progress, env=env)

    def plan(
        self,
        run_dir: StrPath,
        sweep: Sweep | None = None,
        *,
        retry: bool = False,
        retry_unknown: bool = False,
        max_nodes: int | None = None,
        canary: bool | None = None,
        skip_errors: bool = False,
        engine: str | None = None,
        models: StrPath | None = None,
        engine_progress: EngineProgress | None = None,
        progress: Progress = iter,
    ) -> Plan:
        """Which of a sweep's jobs the run in `run_dir` lacks, their findings and their cost."""
        from .submit.plan import Options, make_plan
        from .submit.sweep import Sweep

        asked = self._engine_command(engine, models, engine_progress)
        options = Options(retry, retry_unknown, max_nodes, canary, skip_errors, asked)
        with self._lock, nullcontext() if engine else _collector_paused():
            return make_plan(self._workspace, self._root, Path(run_dir), sweep or Sweep(), options, progress)

    def submit(
        self, plan: Plan, *, force: bool = False, report: Callable[[JobStatus], object] | None = None
    ) -> list[JobStatus]:
        """Run srtctl for each job of a plan, and tell `report` of each. Errors stop it, unless `force`."""
        from .submit.sender import submit

        return submit(plan, self._root, self._lock, force, report)

    @staticmethod
    def status(run_dir: StrPath, *, causes: bool = True, project: StrPath | None = None) -> Status:
        """The state of each job of a run, and with `causes` why it failed. `project` is as for `results`."""
        from .submit.status import status

        return status(Path(run_dir), causes, None if project is None else Path(project))

    @staticmethod
    def results(path: StrPath, *, against: StrPath | None = None, project: StrPath | None = None) -> Results:
        """What the jobs of a run, or of srtctl's own folders, measured, and why those that failed did.

        `against` is another such path to compare with. `project` is a folder whose signatures also apply.
        """
        from .submit.results import results

        other, root = (None if given is None else Path(given) for given in (against, project))
        return results(Path(path), other, root)

    @staticmethod
    def cancel(run_dir: StrPath, sweep: Sweep | None = None, *, drop: bool = False) -> list[JobStatus]:
        """Cancel the pending and running jobs of a run, or those that pass a sweep's filters; return them.

        `drop` takes every job that passes out of the run, whatever its state, and returns those too.
        """
        from .submit.cancel import cancel
        from .submit.sweep import Sweep

        return cancel(Path(run_dir), sweep or Sweep(), drop=drop)

    def _bind(
        self, point: Point, cluster: str | None, overrides: Iterable[str], warnings: list[Diagnostic]
    ) -> BoundRecipe:
        from .compile.bound import BoundRecipe
        from .compile.build import attempt_job

        with self._lock:
            job, diagnostics = attempt_job(self._workspace, point, cluster, list(overrides))
        raise_errors(warnings + diagnostics)
        assert job is not None
        return BoundRecipe(job, collate(warnings + diagnostics), self._root, self._lock)

    def _engine_command(
        self, command: str | None, models: StrPath | None, progress: EngineProgress | None
    ) -> EngineCommand | None:
        if command is None:
            if models is not None:
                raise failure("environment", "--models serves only --engine", fix="give --engine too")
            return None
        from .check.engine.command import EngineCommand

        return EngineCommand(command, self._root, None if models is None else Path(models), progress)

    def _reread(self) -> None:
        self._workspace = self._workspace.revised(self._workspace.files, is_current=True)

    def _accept(self, diagnostics: list[Diagnostic]) -> None:
        raise_errors(diagnostics)
        self._warnings |= dict.fromkeys(diagnostics)


class CommandProject(Project):
    """What the commands need of a project beyond the library. It is not exported, so it may change."""

    def update_baseline(self, processes: int = 1, progress: Progress = iter) -> Report:
        """Record the whole project's findings in the baseline, and report what is left."""
        from .check.baseline import without_baselined, write_baseline

        with self._lock:
            report = self.check(baseline=False, processes=processes, progress=progress)
            write_baseline(self._root, report)
            self._reread()
            return without_baselined(report, self._workspace)

    def plan_pin_fix(self, *patterns: str) -> PinFix:
        """A change that deletes the pinned keys which only repeat the row."""
        from .rewrite.pins.fix import plan_pin_fix

        with self._lock:
            return plan_pin_fix(self._workspace, patterns)

    def plan_bump(self, image: str | None, *patterns: str, progress: Progress = iter) -> Bump:
        """A change that moves the matching points to an image, and renames what that renamed.

        Without an image, it only renames.
        """
        from .rewrite.bump.run import plan_bump

        with self._lock:
            return plan_bump(self._workspace, image, patterns, progress)

    def recover(self, command: str, *, dry_run: bool = False) -> str:
        """Put right what a killed run left half edited, and return what to say of that, if anything."""
        from .files.read.files import Folder
        from .rewrite.journal import recover

        with self._lock:
            assert isinstance(self._workspace.files, Folder)
            said = recover(self._workspace.files, command, dry_run=dry_run)
            self._reread()
            return said

    @contextmanager
    def applying(self, change: Change, command: str) -> Iterator[None]:
        """Write a change, all or nothing. Tell the user of it inside the block."""
        with self._lock, change.written(command):
            self._reread()
            yield

    def coverage(self, *patterns: str, progress: Progress = iter) -> Coverage:
        """Which flag tables and model records the matching points lack."""
        from .check.coverage import coverage

        with self._lock:
            return coverage(self._workspace, patterns, progress)

    def refusal_records(self) -> dict[str, Record]:
        """The project's own sound records of start-up refusals."""
        from .check.refusals.own import OwnRecords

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
        from .compile.plain.discovery import recipe_files
        from .rewrite import editor

        workspace = self._workspace
        plain_recipes = recipe_files(workspace) if workspace.is_plain else []
        editor.install_schemas(self._root, workspace.edition, is_plain=bool(plain_recipes))
        return editor.editor_settings(workspace.layout, editor.FOLDER, recipe_layout, plain_recipes)
