"""Proving a bump in memory: each job differs only by its image and by names that mean the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...compile.job import Job
from ...model.image import same_image
from ...model.tree import KeyPath, Node, drop, put
from ...review.changes import ValueChange
from ..uses import Uses
from .images import image_values
from .readers import Respelling
from .renames import RenamePlan


def unexplained(
    before: Uses, after: Uses, images: Mapping[Job, str], plans: Sequence[RenamePlan]
) -> Iterator[tuple[Job, KeyPath]]:
    """Each job that changes in another way, and where. The path is empty if it no longer compiles."""
    renames: dict[Job, list[tuple[KeyPath, Respelling]]] = defaultdict(list)
    for plan in plans:
        for use in plan.uses:
            if use.accepts:
                renames[use.job].append((use.parent, plan.rename))
    for key, job in before.jobs.items():
        if key in after.jobs and after.jobs[key].image.value != images.get(job, job.image.value):
            yield job, ("model", "container")
    for job, change in before.differences(after, lambda job, tree: _as_the_engine_reads(tree, renames[job])):
        if change is None:
            yield job, ()
        elif not _is_the_image(change, job, images.get(job, job.image.value)):
            yield job, change.path


def _as_the_engine_reads(tree: Node, renames: list[tuple[KeyPath, Respelling]]) -> Node:
    """The recipe with each renamed key under its new name. A null flag is never passed, so it is left out."""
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
