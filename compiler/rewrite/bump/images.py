"""Writing the new image: in the masters, and wherever a recipe names the old one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from ...catalog.flags.frontends import dynamo_source
from ...catalog.flags.images import release_of
from ...catalog.flags.programs import DYNAMO
from ...compile.job import Job
from ...compile.load.selectors import Selector
from ...model.diagnostics import CompileError, Diagnostic, failure, locate, reaching
from ...model.image import parse_image
from ...model.tree import KeyPath, Node
from ..change import Change
from .places import Sharing

_CONTAINER = ("model", "container")
_IDENTITY = ("identity", "container", "image")
_FRAMEWORKS = ("identity", "frameworks")
_FRONTEND = ("frontend", "container_image")


def set_entry_images(change: Change, images: Mapping[Job, str]) -> None:
    by_master: dict[str, dict[str, str]] = defaultdict(dict)
    for job, image in images.items():
        if job.row:
            by_master[job.row.image.source.file][job.row.config_key] = image
    for file, new_images in by_master.items():
        _set_in_master(change, file, new_images)


def _set_in_master(change: Change, file: str, new_images: dict[str, str]) -> None:
    """Entries may share one image line through an anchor or a merge key.

    So the first entry of each shared line is set, and then any entry whose image is still not its own.
    """

    def images() -> dict[str, Node]:
        master = change.after().reader.load(file, "master")  # the proof shares this parse
        entries = master.root.entries if master else {}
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
        change.edit(file, {}, {(key, "image"): wanted[key] for key in first_wrong.values()})
        current = images()


def follows_job(job: Job, container: Node | None) -> bool:
    """Whether a role's or the frontend's container is the job's image.

    It may name it by the same alias, or with a digest on only one of the two.
    """
    if container is None or container.value == job.tree.read(*_CONTAINER):
        return True
    own, jobs = parse_image(str(container.value)), parse_image(job.image.value)
    is_one_tag = bool(own.tag) and (own.repository, own.tag) == (jobs.repository, jobs.tag)
    return own == jobs or (is_one_tag and not (own.digest and jobs.digest))


def _own_containers(job: Job) -> list[KeyPath]:
    return [_FRONTEND, *(("roles", name, "container") for name in job.recipe.roles)]


def _image_paths(job: Job) -> list[KeyPath]:
    """Where the job's own layers name its image. Under a row, the binder writes the main ones."""
    paths = [
        path for path in _own_containers(job) if (node := job.tree.get(*path)) and follows_job(job, node)
    ]
    if job.row is None:
        paths += [_CONTAINER, _IDENTITY] if job.tree.read(*_IDENTITY) else [_CONTAINER]
    return paths


def stated_versions(job: Job, image: str) -> dict[KeyPath, str]:
    """Each of `identity.frameworks` that comes with the image, and its version in `image`, if known."""
    engine = job.recipe.generating_engine
    versions: dict[KeyPath, str] = {}
    for name in job.tree.entries_at(*_FRAMEWORKS):
        if name == DYNAMO and dynamo_source(job.recipe) is None:
            versions[(*_FRAMEWORKS, name)] = release_of(parse_image(image), DYNAMO)
        elif any(word in str(name) for word in (engine.name, *engine.image_words)):
            match = job.workspace.catalog.match(engine.name, image)
            is_one_release = match.kind in ("exact", "runtime", "missing") and len(match.releases) == 1
            versions[(*_FRAMEWORKS, name)] = match.releases[0] if is_one_release else ""
    return versions


def image_values(job: Job, image: str) -> dict[KeyPath, str]:
    """What the job's own layers must say of its new image."""
    if image == job.image.value:
        return {}
    versions = {path: version for path, version in stated_versions(job, image).items() if version}
    return dict.fromkeys(_image_paths(job), image) | versions


def recipe_images(
    sharing: Sharing, images: Mapping[Job, str]
) -> tuple[dict[tuple[str, KeyPath], Any], list[Diagnostic]]:
    """The values to write in recipes and fragments, by file and path, and why some jobs can have none."""
    wanted = {
        (job, path): value
        for job, image in images.items()
        for path, value in image_values(job, image).items()
    }
    paths = {path for _, path in wanted}
    readers: dict[tuple[str, int, int], list[tuple[Job, KeyPath]]] = defaultdict(list)
    for job in sharing.blocks if wanted else ():
        for path in {_CONTAINER, _IDENTITY, *_own_containers(job), *paths}:
            if node := job.composition.tree.get(*path):
                readers[locate(node)].append((job, path))

    images_at = {place: {wanted.get(reader) for reader in own} for place, own in readers.items()}

    @cache
    def agrees(path: KeyPath, image: str) -> Callable[[Job], bool]:
        return lambda other: wanted.get((other, path)) == image

    values: dict[tuple[str, KeyPath], Any] = {}
    obstacles: list[Diagnostic] = []
    for (job, path), image in wanted.items():
        node = job.composition.tree.get(*path)
        if node and "${{" in str(node.value):
            continue  # an expression follows the row by itself
        try:
            if node is None or "{" in str(node.value):
                message = "the image comes from a sweep or a default, so these jobs are not bumped"
                raise failure("bump", message, node or job.composition.tree, fix="set it by hand")
            is_free = images_at[locate(node)] == {image}
            values[_place(sharing, job, path, agrees(path, image), in_place=is_free)] = image
        except CompileError as error:
            obstacles += reaching(error.diagnostics, job.point.id)
    return values, obstacles


def _place(
    sharing: Sharing, job: Job, path: KeyPath, agrees: Callable[[Job], bool], *, in_place: bool
) -> tuple[str, KeyPath]:
    """The file and path at which to write a job's new value.

    That is the line which gives the old value. If other jobs still need that line, it is the job's own base
    or variant, which overrides it.
    """
    blocks = sharing.blocks[job]
    top = max(index for index, block in enumerate(blocks) if block.tree.get(*path))
    block, variant = blocks[top], job.composition.variant
    if in_place and not sharing.is_unjudged(block.file):
        items = block.tree.items_at(*path)  # a zip group has one for each variant, or one for all
        item = Selector.of(variant.name or "").item if len(items) > 1 else 0
        return block.file, (*block.path, *path, *([item] if items else []))
    for index, own in sharing.own_blocks(job, agrees):
        if index >= top:
            return own.file, (*own.path, *path)
    message = "these jobs are not bumped, because they share this line with jobs that keep their image"
    raise failure("bump", message, job.composition.tree.nearest(*path), fix="select those jobs too")
