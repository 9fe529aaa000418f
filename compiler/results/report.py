"""What `Project.results` returns."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..model.diagnostics import Diagnostic, collate, failure
from .comparison import THROUGHPUT, ValueDifference, change_in, differences, mark, movement_of, pair
from .folder import JobFolder, job_folders
from .jobs import Interpreter, JudgedJob, KnownJob, Result, judge, warnings_of

_COMPARED = (THROUGHPUT, "output_tput_per_gpu", "median_intvty", "p90_intvty", "median_ttft")


@dataclass(frozen=True, eq=False)
class Results:
    path: Path
    jobs: list[JudgedJob]
    warnings: list[Diagnostic]
    is_run: bool
    """Whether `infx submit` made it, so that its jobs have ids that another run shares."""
    against: Results | None = None

    @cached_property
    def results(self) -> list[Result]:
        return [result for job in self.jobs for result in job.results]

    @cached_property
    def unmatched(self) -> list[Result]:
        """The other run's results that are no result's partner here."""
        partners = {result.against for result in self.results}
        return [other for other in self.against.results if other not in partners] if self.against else []

    @cached_property
    def differences(self) -> dict[tuple[JudgedJob, JudgedJob], list[ValueDifference]]:
        """For each job and its partner, the values that differ."""
        pairs = dict.fromkeys((result.job, result.against.job) for result in self.results if result.against)
        return {(job, other): list(differences(job, other)) for job, other in pairs}

    def as_json(self) -> dict[str, Any]:
        """What `infx results --format json` prints."""
        values: dict[str, Any] = {
            "jobs": [job.as_json() for job in self.jobs],
            "results": [result_as_json(result) for result in self.results],
        }
        if self.against:
            values["unmatched"] = [other.as_json() for other in self.unmatched]
            values["differences"] = [
                {"job": job.id, "against": other.id, "path": path, "old": old, "new": new}
                | {"file": source and source.file, "line": source and source.line}
                for (job, other), found in self.differences.items()
                for path, old, new, source in found
            ]
        return values


def result_as_json(result: Result) -> dict[str, Any]:
    movement = movement_of(result)
    return result.as_json() | {
        "against": result.against and result.against.as_json(),
        "verdict": movement,
        "change": movement and {figure: change_in(result, figure) for figure in _COMPARED},
    }


def gather(
    path: Path,
    known_jobs: Sequence[KnownJob],
    project: Path | None,
    *,
    is_run: bool,
    warnings: Sequence[Diagnostic] = (),
) -> Results:
    interpreter = Interpreter(project)
    jobs = judge(known_jobs, interpreter)
    for job in jobs:
        _ = job.cause, job.facts  # reading for these may add to the warnings
    report = Results(path, jobs, [*warnings, *warnings_of(jobs, interpreter)], is_run)
    mark(report.results)
    return report


def srtctl_jobs(path: Path) -> list[KnownJob]:
    """The jobs of srtctl's own folders, each in the state that its log gives."""
    known_jobs = []
    for found in job_folders(path):
        folder = JobFolder(found)
        id = Path(os.path.abspath(found)).name if found == path else str(found.relative_to(path))  # noqa: PTH100
        detail = "its log does not say that it has ended" if folder.logged_state == "unknown" else ""
        known_jobs.append(KnownJob(id, folder.logged_state, folder, detail))
    if not known_jobs:
        fix = "name a --run-dir of infx submit, one of srtctl's outputs/<job id>, or a folder of those"
        raise failure("output", f"there is no run and no job's folder in {path}", fix=fix)
    return known_jobs


def compared(report: Results, other: Results) -> Results:
    pair(report.results, other.results, by_id=report.is_run and other.is_run)
    return replace(report, warnings=collate([*report.warnings, *other.warnings]), against=other)
