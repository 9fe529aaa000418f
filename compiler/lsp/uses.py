"""The engines, images and rows that a place in a recipe or fragment is written for, even half typed."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from ..compile.job import Job
from ..compile.load.recipes import split_reference
from ..compile.load.selectors import OVERRIDE, ZIP, Selector
from ..compile.plain.listing import PlainProject
from ..files.read.files import whole_file
from ..model.diagnostics import CompileError
from ..model.engine import engine_of, engines
from ..model.point import Point, RowPoint
from ..model.recipe import Recipe
from ..model.tree import KeyPath, Node, merge
from .revision import EditorProject, Reach
from .session import Session
from .tokens import Cursor


class Use(NamedTuple):
    """One job that takes the place, or as much of one as can be told without compiling."""

    recipe: Recipe
    image: Node
    row: RowPoint | None


def split_block(path: KeyPath) -> tuple[str | None, KeyPath]:
    """The block of a bundle that a path starts with, if any, and the keys inside it without list indexes."""
    has_block = bool(path) and (path[0] == "base" or str(path[0]).startswith((OVERRIDE, ZIP)))
    return path[0] if has_block else None, tuple(step for step in path[has_block:] if type(step) is str)


def jobs_over(reach: Reach, file: str, block: str | None) -> list[Job]:
    """The jobs that have a file, or one block of it, among their layers."""
    return [
        job
        for job in reach.jobs
        if any(layer.vertex.file == file for layer in job.composition.layers)
        and block in (None, "base", job.composition.variant.key)
    ]


def names_block(point: Point, file: str, block: str | None) -> bool:
    """Whether a point's reference may lead to a block. It is all that is known of a point that failed."""
    path, selector = split_reference(point.reference.value)
    if path != file or block is None or block == "base" or selector is None:
        return True
    return Selector.of(selector).takes_from(block)


def uses_at(session: Session, file: str, cursor: Cursor) -> list[Use]:
    """The jobs as they compile without the line being typed. Failing that, the rows that name the file."""
    text, block = session.text(file), split_block(cursor.token.path)[0]
    start = text.rfind("\n", 0, cursor.token.start) + 1
    end = text.find("\n", cursor.token.end) + 1 or len(text)
    reach = session.reach(file, text[:start] + text[end:])
    jobs = jobs_over(reach, file, block)
    failed = {point.id for point in reach.failed}
    uses = [Use(job.recipe, job.image, job.row) for job in jobs]
    if uses and not failed:
        return uses
    rows = [point for point in reach.points if isinstance(point, RowPoint)]
    rows = [row for row in rows if row.id in failed and names_block(row, file, block)] or (
        [] if uses else rows
    )
    tree = _as_typed(file, cursor.contents, block)
    uses += [Use(Recipe(_with_engine(tree, cursor, row)), row.image, row) for row in rows]
    if uses:
        return uses
    if others := jobs_over(reach, file, None):  # a variant that nothing selects yet
        return [Use(job.recipe, job.image, job.row) for job in others]
    return [Use(Recipe(_with_engine(tree, cursor, None)), _own_image(session.project, tree), None)]


def _as_typed(file: str, contents: dict[Any, Any], block: str | None) -> Node:
    root = whole_file(file).giving(contents)
    layers = [root.get("base"), root.get(block)] if block else [root]
    tree = root.giving({})
    for layer in layers:
        tree = merge(tree, layer) if layer and layer.is_map else tree
    return merge(tree, tree.giving({"schema": 2})) if root.get("schema") or tree.get("roles") else tree


def _with_engine(tree: Node, cursor: Cursor, row: RowPoint | None) -> Node:
    """The engine may be set in a fragment that is not read here. Other keys, or the row, also show it."""
    keys = [*cursor.token.path, *tree.entries_at("backend")]
    of_row = engine_of(row.framework) if row else None
    name = next((name for name in engines() if f"{name}_config" in keys), of_row and of_row.name)
    defaults: dict[str, Any] = {"engine": name, "backend": {"type": name}} if name else {}
    if row and not row.framework.startswith("dynamo"):
        defaults["frontend"] = {"type": row.framework}
    return merge(tree.giving(defaults), tree)


def _own_image(project: EditorProject, tree: Node) -> Node:
    """A plain recipe names its image. An empty name stands for any release."""
    with suppress(CompileError):
        if project.workspace.is_plain:
            _, image = project.workspace.shared(PlainProject).site.names(tree)
            if isinstance(image.value, str):
                return image
    return tree.giving("")
