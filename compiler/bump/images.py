"""Writing the new image: in the masters, and wherever a recipe names the old one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ..diagnostics import failure, locate
from ..job import Job
from ..load.parse import parse
from ..model.image import same_image
from ..model.tree import KeyPath, Node
from .drafts import Drafts
from .places import Sharing
from .renames import follows_job

_CONTAINER = ("model", "container")
_IDENTITY = ("identity", "container", "image")


def set_entry_images(drafts: Drafts, images: Mapping[Job, str]) -> None:
    by_master: dict[str, dict[str, str]] = defaultdict(dict)
    for job, image in images.items():
        if job.row:
            by_master[job.row.image.source.file][job.row.config_key] = image
    for file, new_images in by_master.items():
        _set_in_master(drafts, file, new_images)


def _set_in_master(drafts: Drafts, file: str, new_images: dict[str, str]) -> None:
    """Entries may share one image line through an anchor or a merge key.

    So the first entry of each shared line is set, and then any entry whose image is still not its own.
    """

    def images() -> dict[str, Node]:
        entries = parse(file, drafts.text(file).encode(), "master").root.entries
        return {key: entry["image"] for key, entry in entries.items() if entry.get("image")}

    current = images()
    wanted = {key: new_images.get(key, node.value) for key, node in current.items()}
    for _ in wanted:
        first_wrong: dict[tuple[int, int], str] = {}
        for key, node in current.items():
            if node.value != wanted[key]:
                first_wrong.setdefault((node.line, node.column), key)
        if not first_wrong:
            return
        drafts.assign(file, {(key, "image"): wanted[key] for key in first_wrong.values()})
        current = images()


def image_paths(job: Job) -> list[KeyPath]:
    """Where the job's own layers name its image. Under a row, the binder writes the model's."""
    roles = job.recipe.roles.values()
    paths: list[KeyPath] = [
        ("roles", r.name, "container") for r in roles if r.container and follows_job(job, r)
    ]
    if job.row is None:
        paths.append(_CONTAINER)
        paths += [_IDENTITY] if same_image(str(job.tree.read(*_IDENTITY)), job.image.value) else []
    return paths


def recipe_images(sharing: Sharing, images: Mapping[Job, str]) -> Iterator[tuple[tuple[str, KeyPath], Any]]:
    """The values to write in recipes and fragments, by file and path."""
    wanted = {
        (job, path): image
        for job, image in images.items()
        if image != job.image.value
        for path in image_paths(job)
    }
    readers: dict[tuple[str, int, int], list[tuple[Job, KeyPath]]] = defaultdict(list)
    for job in sharing.blocks if wanted else ():
        roles = [("roles", name, "container") for name in job.recipe.roles]
        for path in (_CONTAINER, _IDENTITY, *roles):
            if node := job.composition.tree.get(*path):
                readers[locate(node)].append((job, path))

    for (job, path), image in wanted.items():
        node = job.composition.tree.get(*path)
        if node and "${{" in node.value:
            continue  # an expression follows the row by itself
        if node is None or "{" in node.value:
            message = "the image comes from a sweep or a default, so infx cannot set it for these jobs alone"
            raise failure("bump", message, node or job.image, fix="nothing was written; set it by hand")
        is_free = all(wanted.get(reader) == image for reader in readers[locate(node)])
        yield _place(sharing, wanted, job, path, in_place=is_free), image


def _place(
    sharing: Sharing, wanted: Mapping[tuple[Job, KeyPath], str], job: Job, path: KeyPath, *, in_place: bool
) -> tuple[str, KeyPath]:
    """The line that gives the job its image, or if others need that, a block of the job's own above it."""
    blocks = sharing.blocks[job]
    top = max(index for index, block in enumerate(blocks) if block.tree.get(*path))
    block, winner = blocks[top], job.composition.tree.nearest(*path)
    if in_place and block.file not in sharing.unjudged:
        items = [locate(item) for item in block.tree.items_at(*path)]  # those of a zip group
        return block.file, (*block.path, *path, *([items.index(locate(winner))] if items else []))
    for index, own in sharing.own_blocks(job, lambda other: wanted.get((other, path)) == wanted[job, path]):
        if index >= top:
            return own.file, (*own.path, *path)
    message = (
        "jobs that are not bumped share this image, and these have no block of their own to take another"
    )
    raise failure("bump", message, winner, fix="nothing was written; select those jobs too")
