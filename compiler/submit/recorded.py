"""Selecting among the jobs that a run already has."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import compress
from pathlib import Path

from ..compile.build import find_point
from ..compile.vary import Variation
from ..compile.workspace import Workspace
from ..model.diagnostics import (
    CompileError,
    Diagnostic,
    failure,
    fault,
    plural,
    raise_errors,
    reaching,
    suggest,
)
from ..model.globs import keys_matching, selected_keys, selects
from ..model.point import key_of
from .choice import Choice
from .record import PlannedJob, RunRecord, Traits
from .selection import Selected
from .sweep import Sweep
from .traits import sift


def meant(record: RunRecord, sweep: Sweep, *, is_retry: bool) -> dict[str, PlannedJob] | None:
    """The run's own jobs, if it is they that a `submit` asks for, and not the project's.

    So it is without a selection, and where the selection would otherwise lose what `--vary` gave them.
    """
    if sweep.is_everything:
        return record.jobs()
    if sweep.needs_project or sweep.vary:
        return None
    with suppress(CompileError):  # the project may have what the run lacks
        jobs = matching(record, sweep)
        is_by_name = any(
            _names(pattern, id) and not _names(pattern, job.point)
            for id, job in jobs.items()
            for pattern in sweep.points
        )
        if is_by_name or (is_retry and any(job.varied for job in jobs.values())):
            return jobs
    return None


def _names(pattern: str, id: str) -> bool:
    return pattern in id or selects(pattern, id)


def recorded(
    workspace: Workspace, root: Path, record: RunRecord, jobs: Iterable[PlannedJob], settled: Collection[str]
) -> Selected:
    """Jobs of the run, as the project describes them now. A `settled` one that it lacks is passed over."""
    last = record.requests()[-1]
    if last.runner_config and not workspace.runners_path:
        message = f"this run was submitted with --runner-config {last.runner_config}"
        raise failure("project", message, fix="give it again")
    selected, gone = Selected([], []), []
    for planned in jobs:
        try:
            point = find_point(workspace, planned.point)
        except CompileError as error:
            if planned.id in settled:
                continue
            if all(fault.rule == "point" for fault in error.diagnostics):
                gone.append(planned.id)
            else:
                selected.diagnostics.extend(reaching(error.diagnostics, planned.id))
        else:
            selected.choices.append(Choice(point, planned.changes, Variation(planned.varied)))
    if gone:
        selected.diagnostics.append(_gone(gone, record, last.project if last.project != str(root) else None))
    return selected


def _gone(ids: list[str], record: RunRecord, other_project: str | None) -> Diagnostic:
    message = f"the project no longer has {plural(len(ids), 'job')} of this run, which cannot be sent"
    drop = shlex.join(["infx", "cancel", str(record.folder), "--drop", "--point", ids[0]])
    fix = (
        f"the run's jobs came from -C {other_project}"
        if other_project
        else f"to take one out of the run: {drop}"
    )
    return reaching([fault("point", message, fix=fix, severity="warning")], *ids)[0]


def matching(record: RunRecord, sweep: Sweep) -> dict[str, PlannedJob]:
    """The run's jobs that pass a sweep's filters, as they were when they were submitted."""
    if sweep.needs_project:
        raise ValueError(
            "only filters select among a run's jobs; give the names of `matrix(sweep)` as `points`"
        )
    jobs = record.jobs()
    keys = dict.fromkeys(key_of(job.point) for job in jobs.values())
    for pattern in sweep.config_keys:
        if not selected_keys(pattern, keys):
            raise failure("point", f"no job has the config key {pattern}", fix=suggest(pattern, keys))
    passes, mistakes = sift([job.traits or _ids_only(job, sweep) for job in jobs.values()], sweep)
    raise_errors(mistakes)
    chosen = keys_matching(sweep.config_keys, keys)
    variations = [variation.values.items() for variation in sweep.variations]
    return {
        id: job
        for id, job in compress(jobs.items(), passes)
        if any(values <= job.varied.items() for values in variations) and key_of(job.point) in chosen
    }


def _ids_only(job: PlannedJob, sweep: Sweep) -> Traits:
    """All that version 1 kept of a job."""
    if sweep != Sweep(config_keys=sweep.config_keys, points=sweep.points):
        raise failure(
            "point", f"the run kept only the id of {job.id}", fix="select by --point or --config-key"
        )
    return Traits({"id": [job.point, job.id]}, "", [], False, [])
