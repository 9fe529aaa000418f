"""How exactly each point's flags can be judged, and which tables and model records would do better."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..catalog.flags.needs import Need, needs_of
from ..compile.build import Progress, build_jobs
from ..compile.job import Job
from ..compile.workspace import Workspace
from ..model.diagnostics import Diagnostic
from .views.surroundings import model_of

Level = Literal["exact", "warnings", "none"]


@dataclass
class Coverage:
    """Each counter counts points."""

    diagnostics: list[Diagnostic]
    levels: Counter[Level] = field(default_factory=Counter)
    tables: Counter[Need] = field(default_factory=Counter)
    models: Counter[str] = field(default_factory=Counter)
    """The models that have no record."""


def coverage(workspace: Workspace, patterns: Sequence[str] = (), progress: Progress = iter) -> Coverage:
    build = build_jobs(workspace, patterns, progress)
    result = Coverage(build.diagnostics)
    for job in build.jobs:
        result.levels[_level(job)] += 1
        result.tables.update(dict.fromkeys(needs_of(workspace.catalog, job.recipe, job.image), 1))
        if model_of(job) is None:
            result.models[str(job.model.value)] += 1
    return result


def _level(job: Job) -> Level:
    """That of the role whose engine is least known. A setup script may patch any of them."""
    catalog, roles = job.workspace.catalog, job.recipe.roles.values()
    matches = [catalog.match(role.engine.name, job.image_of(role).value) for role in roles]
    if not matches or not all(match.candidates for match in matches):
        return "none"
    is_exact = all(match.certain for match in matches) and not job.setup_script
    return "exact" if is_exact else "warnings"
