"""Which of the selected jobs take the new image, and what that leaves out of date in them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from ...catalog.checkpoints.gpus import known_gpu
from ...catalog.flags.frontends import dynamo_source, frontend_program
from ...catalog.flags.images import date_of, holds
from ...catalog.flags.programs import DYNAMO
from ...catalog.flags.store import Catalog
from ...catalog.flags.table import has_tables, release_order
from ...check.preview import previewed
from ...check.views.surroundings import gpu_labels
from ...compile.build import source_of
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...data import DataFile
from ...model.diagnostics import Diagnostic, failure, fault, reaching
from ...model.image import is_alias, normalise, parse_image
from .images import stated_versions

_WHOLE_NAME = "give the image's whole name"

_VENDORS = DataFile("image-vendors", dict[Literal["amd", "nvidia"], str])


def new_images(jobs: Sequence[Job], image: str) -> tuple[dict[Job, str], list[str]]:
    """The image for each job that takes it, and the entries that do not because of their GPUs."""
    name, at, digest = image.partition("@")
    if not name or name.startswith("sha256:"):
        raise failure("bump", "a digest alone does not name an image", fix="give NAME:TAG@sha256:...")
    if is_alias(name) and jobs and (site := jobs[0].workspace.srtslurm) and site.get("containers", name):
        message = f"{name} is an alias of srtslurm.yaml, which does not say what the image holds"
        raise failure("bump", message, fix=_WHOLE_NAME)
    images = {
        job: bumped.image.value + at + digest for job in jobs if (bumped := previewed(job, name)) is not job
    }
    misfits = {job.point.config_key for job, new in images.items() if _is_for_other_gpus(job, new)}
    images = {job: new for job, new in images.items() if job.point.config_key not in misfits}
    if misfits and not images:
        message = f"{image} is built for another vendor's GPUs than the selected entries run on"
        raise failure("bump", message, fix="give an image for their GPUs")
    if any(new != image for new in images.values()):
        _require_one_publisher(list(images), name)
    elif len(engines := sorted({job.recipe.generating_engine.name for job in images})) > 1:
        message = f"{image} does not show its engine, and the selected entries run {' and '.join(engines)}"
        raise failure("bump", message, fix="select the entries that it is for, with --config-key")
    return images, sorted(misfits)


def _is_for_other_gpus(job: Job, image: str) -> bool:
    patterns = _VENDORS.content.items()
    vendor = next((name for name, pattern in patterns if re.search(pattern, normalise(image))), None)
    gpus = [known_gpu(label) for label in gpu_labels(job)]
    return bool(vendor and gpus) and all(gpu and gpu.cuda != (vendor == "nvidia") for gpu in gpus)


def _require_one_publisher(jobs: list[Job], tag: str) -> None:
    """A tag means something only among one publisher's repositories, such as Dynamo's runtimes."""
    for job in jobs:
        if not parse_image(job.image.value).repository or job.image.value.endswith(".sqsh"):
            raise failure("bump", "this image has no tag to replace", job.image, fix=_WHOLE_NAME)
    repositories = sorted({parse_image(job.image.value).repository for job in jobs})
    if len({repository.rpartition("/")[0] for repository in repositories}) > 1:
        message = f"the tag {tag} cannot be meant for all of {', '.join(repositories)}"
        raise failure("bump", message, fix=f"{_WHOLE_NAME}, or select entries with --config-key")


def unbumped_videos(workspace: Workspace, patterns: Sequence[str], image: str) -> Iterator[Diagnostic]:
    """The selected video entries that `image` may be meant for. They are not bound, so nothing is proved."""
    for point in source_of(workspace).never_compiled(patterns):
        old = point.fields["image"]
        is_its_own = is_alias(image.partition("@")[0]) or (
            parse_image(old.value).repository == parse_image(image).repository
        )
        if is_its_own and old.value != image:
            message = f"{point.config_key} is not bumped, because infx does not bind video jobs"
            yield fault("bump", message, old, fix="set the image by hand if it is meant", severity="warning")


def older_builds(images: Mapping[Job, str]) -> Counter[tuple[str, str]]:
    """How many jobs go from each image to one whose name shows that it is older."""
    is_older = cache(_is_older)
    return Counter(
        (job.image.value, image)
        for job, image in images.items()
        if not (job.row and job.row.is_eval)
        and is_older(job.workspace.catalog, job.recipe.generating_engine.name, job.image.value, image)
    )


def _is_older(catalog: Catalog, engine: str, old: str, new: str) -> bool:
    """Releases are compared by number, and a nightly by its date. Dynamo's runtimes have Dynamo's numbers."""
    if not has_tables(engine):
        return False
    for program in (DYNAMO, engine):
        before, after = (_release(catalog, program, image) for image in (old, new))
        if before and after:
            return release_order(after) < release_order(before)
    before, after = (_build_date(catalog, engine, image) for image in (old, new))
    return bool(after) and after < before


def _release(catalog: Catalog, program: str, image: str) -> str:
    match = catalog.match_name(program, image)
    return match.releases[0] if match.kind in ("exact", "runtime", "missing") and match.releases else ""


def _build_date(catalog: Catalog, engine: str, image: str) -> str:
    match = catalog.match(engine, image)
    is_one_build = match.kind in ("exact", "runtime")
    return date_of(parse_image(image), engine) or (match.tables[0].built if is_one_build else "")


def outdated_lines(images: Mapping[Job, str]) -> Iterator[Diagnostic]:
    """The lines that were true of a job's old image, and that only a person can put right."""
    for job, image in images.items():
        if image != job.image.value:
            yield from reaching([*_lost_dynamo(job, image), *_stated_versions(job, image)], job.point.id)


def _lost_dynamo(job: Job, image: str) -> Iterator[Diagnostic]:
    runs_images_own = frontend_program(job.recipe) == DYNAMO and dynamo_source(job.recipe) is None
    old, new = parse_image(job.image.value), parse_image(image)
    if runs_images_own and old.repository and holds(old, DYNAMO) and not holds(new, DYNAMO):
        message = f"the recipe runs its image's own Dynamo, and {image} is not a Dynamo runtime"
        fix = "let srtctl install Dynamo, unless the image has it"
        yield fault("bump", message, job.tree.nearest("dynamo", "install"), fix=fix, severity="warning")


def _stated_versions(job: Job, image: str) -> Iterator[Diagnostic]:
    """srtctl compares `identity.frameworks` with what the container holds."""
    for path, version in stated_versions(job, image).items():
        if not version:
            message = f"identity.frameworks.{path[-1]} still gives the version in the old image"
            fix = f"write the one in {image}"
            yield fault("bump", message, job.tree.nearest(*path), fix=fix, severity="warning")
