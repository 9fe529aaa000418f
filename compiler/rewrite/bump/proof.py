"""Proving a bump in memory: each job differs only by its image and by names that mean the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...compile.job import Job
from ...model.image import same_image
from ...model.tree import KeyPath, Node, drop, put
from ...review.changes import ValueChange, changes
from .images import image_values
from .readers import Respelling
from .renames import RenamePlan

JobKey = tuple[str, bool]
"""A point's id, and whether the job is its eval job."""


def key_of_job(job: Job) -> JobKey:
    return job.point.id, bool(job.row and job.row.is_eval)


def unexplained(
    before: Sequence[Job], after: Sequence[Job], images: Mapping[Job, str], plans: Sequence[RenamePlan]
) -> Iterator[tuple[Job, KeyPath]]:
    """Each job that changes in another way, and where. The path is empty if it no longer compiles."""
    results = {key_of_job(job): job for job in after}
    renames: dict[Job, list[tuple[KeyPath, Respelling]]] = defaultdict(list)
    for plan in plans:
        for use in plan.uses:
            if use.accepts:
                renames[use.job].append((use.parent, plan.rename))
    for job in before:
        result = results.get(key_of_job(job))
        image = images.get(job, job.image.value)
        if result is None:
            yield job, ()
        elif result.image.value != image:
            yield job, ("model", "container")
        else:
            old, new = (_as_the_engine_reads(side, renames[job]) for side in (job, result))
            differences = [*changes(old, new), *changes(job.point.fields, result.point.fields)]
            yield from ((job, change.path) for change in differences if not _is_the_image(change, job, image))


def _as_the_engine_reads(job: Job, renames: list[tuple[KeyPath, Respelling]]) -> Node:
    """The recipe with each renamed key under its new name. A null flag is never passed, so it is left out."""
    tree = job.tree
    for parent, rename in renames:
        for name in rename.names:
            if (node := tree.get(*parent, name)) and node.value is None:
                tree = drop(tree, (*parent, name))
        if (node := tree.get(*parent, rename.old)) and not tree.get(*parent, rename.new):
            node = node.giving(rename.value) if rename.value else node
            tree = put(drop(tree, (*parent, rename.old)), (*parent, rename.new), node)
    return tree


def _is_the_image(change: ValueChange, job: Job, image: str) -> bool:
    """Whether a change is only the old image giving way to the new one, or a version that comes with it."""
    if not (change.old and change.new) or image == job.image.value:
        return False
    old, new, old_image = str(change.old.value), str(change.new.value), job.image.value
    if expected := image_values(job, image).get(change.path):
        return same_image(new, expected)
    return same_image(new, image) if same_image(old, old_image) else new == old.replace(old_image, image)
