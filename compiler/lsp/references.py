"""The values that name something else in the project: recipes, variants, fragments and runner labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from ..compile.build import source_of
from ..compile.load.master_rules import REFERENCES, is_on
from ..compile.load.recipes import FRAGMENTS, split_reference
from ..compile.load.selectors import BASE
from ..files.read.files import whole_file
from ..model.diagnostics import CompileError
from ..model.tree import KeyPath, Node
from .revision import EditorProject
from .session import Session
from .tokens import Token, contents_of, token_at, tokens
from .uses import jobs_over, names_block, split_block


def reference_kind(
    project: EditorProject, file: str, token: Token
) -> Literal["recipe", "fragment", "runner", None]:
    kind, path = project.kind_of(file), token.path
    if kind == "master" and not token.is_key and len(path) > 1:
        return "recipe" if path[-1] in REFERENCES else "runner" if path[1:] == ("runner",) else None
    return "fragment" if kind in ("recipe", "fragment") and split_block(path)[1] == (FRAGMENTS,) else None


def recipe_folder(project: EditorProject, master: str, contents: dict[Any, Any], path: KeyPath) -> str:
    """The folder of the entry that holds `path`. `contents` stands in for a master that does not parse."""
    entry = (project.tree(master) or whole_file(master).giving(contents)).nearest(path[0])
    root = project.workspace.layout.recipes(multinode=is_on(entry, "multinode"))
    return f"{root}/{entry.read('srt-recipe-dir', default='')}".rstrip("/")


def definitions(session: Session, file: str, offset: int) -> list[Node]:
    """What the value at an offset names."""
    text, project = session.text(file), session.project
    token = token_at(text, offset)
    with suppress(CompileError):  # the findings say what is wrong with the name
        match token and reference_kind(project, file, token):
            case "recipe" if token:
                folder = recipe_folder(project, file, contents_of(tokens(text)), token.path)
                return _recipe_blocks(project, f"{folder}/{token.text}")
            case "fragment" if token:
                return _existing(project, _fragment_file(project, token))
            case "runner" if token:
                return [cluster.record for cluster in project.workspace.clusters.reach(token.text)]
    return []


def _fragment_file(project: EditorProject, token: Token) -> str:
    return project.workspace.layout.fragment(token.text.removesuffix(".yaml"))


def _existing(project: EditorProject, file: str) -> list[Node]:
    return [whole_file(file)] if project.workspace.has_file(file) else []


def _recipe_blocks(project: EditorProject, reference: str) -> list[Node]:
    file, selector = split_reference(reference)
    with suppress(CompileError):
        if selector:
            recipe = project.workspace.recipes.load(file)
            keys = (variant.key or BASE for variant in recipe.variants(selector, recipe.root))
            return [recipe.root[key] for key in dict.fromkeys(keys)]
    return _existing(project, file)


def rows_using(session: Session, file: str, offset: int) -> list[Node]:
    """The rows that use the variant at an offset, the fragment named there, or else the file.

    In a plain project, which has no rows, they are the recipes and variants.
    """
    project, token = session.project, token_at(session.text(file), offset)
    if token and not token.is_key and reference_kind(project, file, token) == "fragment":
        file, block = _fragment_file(project, token), None
    else:
        block = _block_at(session.text(file), offset) if project.kind_of(file) == "recipe" else None
    if project.kind_of(file) not in ("recipe", "fragment", "cluster"):
        return []
    references = {
        (node.source.file, node.line, node.column): node for node in _references(session, file, block)
    }
    return [references[place] for place in sorted(references)]


def _block_at(text: str, offset: int) -> str | None:
    above = [
        token.text for token in tokens(text) if token.is_key and not token.path and token.start <= offset
    ]
    return split_block(tuple(above[-1:]))[0]


def _references(session: Session, file: str, block: str | None) -> Iterator[Node]:
    reach = session.reach(file)
    if session.project.kind_of(file) == "cluster":
        yield from (point.reference for point in reach.points)
        return
    yield from (job.point.reference for job in jobs_over(reach, file, block))
    yield from (point.reference for point in reach.failed if names_block(point, file, block))
    workspace = session.project.workspace
    with suppress(CompileError):
        for video in source_of(workspace).never_compiled():
            if split_reference(video.reference.value)[0] == file:
                yield video.reference
