"""A sweep as the rows of a workflow's matrix."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..compile.build import Progress
from ..compile.launch.cost import Cost, allocation, cost_of
from ..compile.workspace import Workspace
from ..model.diagnostics import Diagnostic, collate, errors_in, fault, plural, raise_errors, reaching
from .selection import attempts, select
from .sweep import Sweep


@dataclass(frozen=True)
class Matrix:
    """What `Project.matrix` returns."""

    rows: list[dict[str, Any]]
    """What `infx matrix --format json` prints."""
    names: list[str]
    """Each row's id in a run. It is the point's, unless the sweep varies the point."""
    cost: list[Cost]
    warnings: list[Diagnostic]


def matrix(workspace: Workspace, root: Path, sweep: Sweep, progress: Progress, *, env: bool) -> Matrix:
    """A point that does not compile is still listed, without an allocation, unless `env` needs its job.

    Nor is a varied one, since nothing else would show that a value cannot be used.
    """
    choices, diagnostics = select(workspace, root, sweep, progress)
    raise_errors(diagnostics)
    compiled = attempts(workspace, choices, sweep.cluster, progress)
    rows, broken = [], []
    for choice, (job, faults) in zip(choices, compiled, strict=True):
        row = {"id": choice.subject, "config-key": choice.point.config_key, **choice.fields}
        if choice.variation:
            row["varied"] = choice.variation.shown
        row["allocation"] = allocation(job)._asdict() if job else None
        if env and job:
            row["env"] = {"RECIPE_FINGERPRINT": job.fingerprint, **job.point.environment()}
        rows.append(row)
        if not choice.is_video:
            diagnostics += errors_in(faults) if env or (choice.variation and not job) else []
            broken += [] if job else [choice.subject]
    raise_errors(diagnostics)
    if broken:
        message = f"the cost leaves out {plural(len(broken), 'job')} that infx cannot compile"
        warning = fault("point", message, fix="infx check says why", severity="warning")
        diagnostics += reaching([warning], *broken)
    cost = cost_of(job for job, _ in compiled if job)
    return Matrix(rows, [choice.name for choice in choices], cost, collate(diagnostics))
