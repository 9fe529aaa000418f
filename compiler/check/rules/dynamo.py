"""Whether the Dynamo that a recipe installs can start on the image's engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...catalog.flags.frontends import dynamo_source, match_frontend
from ...catalog.flags.match import Match
from ...catalog.flags.programs import DYNAMO
from ...catalog.flags.table import release_numbers, release_order
from ...compile.job import Job
from ...data import DataFile
from ...model.diagnostics import see
from ...model.tree import Node
from ..rule import Finding, NotChecked, note, recipe_rule, warning
from ..views.worker import Worker, job_workers


class _Import(NamedTuple):
    by: frozenset[str]
    """The Dynamo releases whose worker imports it."""
    lacking: Sequence[str]
    """The engine's releases that do not have it."""


class _EngineImports(NamedTuple):
    read: Sequence[str]
    dynamo_read: Sequence[str]
    imports: Mapping[str, _Import]


_IMPORTS = DataFile("dynamo-imports", dict[str, _EngineImports])


@recipe_rule(
    "dynamo-engine",
    reason="""srtctl installs Dynamo over the image and leaves the engine as it is. A Dynamo worker imports
    inner modules of SGLang and vLLM, which move between releases, and it stops if one is missing. This is a
    warning, where every pair of releases that the job may run has the fault, as read from their wheels.
    An engine that is older than the one that Dynamo's wheel asks for is a note.""",
    fix="install a Dynamo release that was built for this engine release",
    example="""
    entry: {framework: dynamo-sglang, image: "lmsysorg/sglang:v0.5.17"}
    row: {worker: {}}
    recipe: {dynamo: {source: {pypi: 0.8.1}}}
    """,
)
def dynamo_engine(job: Job) -> Iterator[Finding]:
    source = dynamo_source(job.recipe) if job.recipe.has_dynamo_workers else None
    if source is None or source.version is None:
        return
    dynamo, _ = match_frontend(job.workspace.catalog, DYNAMO, job.recipe, job.image)
    for worker in job_workers(job).values():
        if worker.role.has_server:  # beside a sidecar, Dynamo does not run in the engine's process
            continue
        engine = worker.role.engine
        versions = tuple(table.release for table in dynamo.candidates)
        if not versions:
            yield NotChecked("this release of Dynamo has not been read")
        elif name := _missing(engine.name, versions, worker.releases):
            yield _refusal(job, worker, source.version, name)
        elif _is_older_than_pinned(worker, dynamo):
            pinned = dynamo.tables[0].pins[engine.name]
            message = (
                f"Dynamo {source.version.value} was built for {engine.title} {pinned}, "
                f"and the image holds the older {worker.releases[-1]}"
            )
            yield note(message, source.version, related=[see("image", worker.image, worker.image.value)])


@lru_cache(maxsize=256)
def _missing(engine: str, dynamos: tuple[str, ...], releases: tuple[str, ...]) -> str:
    """A name that all these Dynamo releases import, and that all these releases of the engine lack."""
    known = _IMPORTS.content.get(engine)
    if known is None or not dynamos:
        return ""
    newest = known.read[-1]  # what it lacks is unlikely to come back
    read = {newest if release_order(release) > release_order(newest) else release for release in releases}
    for name, imported in known.imports.items():
        if imported.by.issuperset(dynamos) and read.issubset(imported.lacking):
            return name
    return ""


def _is_older_than_pinned(worker: Worker, dynamo: Match) -> bool:
    pinned = dynamo.tables[0].pins.get(worker.role.engine.name) if dynamo.certain else None
    is_named = worker.match.certain or worker.match.missing_release
    return bool(pinned and is_named and release_numbers(worker.releases[-1]) < release_numbers(pinned))


def _refusal(job: Job, worker: Worker, version: Node, name: str) -> Finding:
    engine = worker.role.engine
    first, *later = worker.releases
    holding = f"{first} to {later[-1]}" if later else first
    message = f"a worker of Dynamo {version.value} imports {name}, which {engine.title} {holding} lacks"
    related = [see("image", worker.image, worker.image.value)]
    return warning(message, version, related=related, fix=_advice(job, worker, _IMPORTS.content[engine.name]))


def _advice(job: Job, worker: Worker, known: _EngineImports) -> str:
    """Name the newest Dynamo that asks for no later engine than the image's, if it finds all its imports."""
    engine, oldest = worker.role.engine, release_order(worker.releases[0])
    for table in reversed(job.workspace.catalog.releases(DYNAMO)):
        pinned = table.pins.get(engine.name)
        if not pinned or release_order(pinned) > oldest or table.release not in known.dynamo_read:
            continue
        if not any(_missing(engine.name, (table.release,), (release,)) for release in worker.releases):
            return f"install Dynamo {table.release}, which was built for {engine.title} {pinned}"
    return ""
