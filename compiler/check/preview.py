"""`check --image`: which jobs take the previewed image."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..compile.build import Build
from ..compile.job import Job
from ..model.diagnostics import Diagnostic, fault
from ..model.engine import Engine, engines
from ..model.image import is_bare_word
from ..model.topology.agree import framework_engine

FIX_DEPRECATED = "infx check --fix-deprecated"
"""The command that a fix names for a rename. It works for the present image, and not for a previewed one."""


def previewed(job: Job, image: str | None) -> Job:
    """The job as if it ran `image`.

    A bare tag takes the job's repository. A full name replaces only images of the same engine.
    """
    if image is None or not _previews(image, job):
        return job
    if is_bare_word(image):
        image = f"{job.image.value.partition('@')[0].rsplit(':', 1)[0]}:{image}"
    return replace(job, image=job.image.giving(image))


def with_bump_named(findings: list[Diagnostic], image: str | None) -> list[Diagnostic]:
    """In a preview, it is the bump that renames a flag."""
    if image is None:
        return findings
    return [replace(each, fix=each.fix.replace(FIX_DEPRECATED, f"infx bump {image}")) for each in findings]


def idle_preview(build: Build, image: str | None) -> Iterator[Diagnostic]:
    if image and build.jobs and not any(_previews(image, job) for job in build.jobs):
        named = " or ".join(engine.name for engine in _engines_named(image))
        message = f"no selected job runs {named}, so none would take {image}"
        yield fault("point", message, fix="select entries of that engine, or give --image one for these")


def _engines_named(image: str) -> list[Engine]:
    named = [
        engine for engine in engines().values() if any(word in image.lower() for word in engine.image_words)
    ]
    return [] if is_bare_word(image) else named


def _previews(image: str, job: Job) -> bool:
    named = _engines_named(image)
    engine = framework_engine(job.row, job.recipe) if job.row else job.recipe.generating_engine
    return not named or engine in named
