"""Which frontend a recipe starts, and which build of it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...model.memo import once_each
from ...model.recipe import Recipe
from ...model.tree import Node
from .images import holds, image_named
from .match import Match
from .programs import DYNAMO
from .store import Catalog

_PREVIEW_TAG = re.compile(r"(\d{1,6}\.\d{1,6}\.\d{1,6})-.*dev.*")
"""A runtime image that was built on the way to a release, such as `1.3.0-dev.1-cuda13`."""


class DynamoSource(NamedTuple):
    """What srtctl installs into the container."""

    version: Node | None
    commit: Node | None
    repository: Node | None
    is_default: bool
    """Whether the recipe leaves the choice to srtctl."""


def frontend_program(recipe: Recipe) -> str:
    """The frontend's name among the tables. The older layout calls SGLang's router `sglang`."""
    return "sglang-router" if (recipe.schema, recipe.frontend) == (1, "sglang") else recipe.frontend


def frontend_image(recipe: Recipe, image: Node) -> Node:
    return _stated(recipe, ("frontend", "container_image")) or image


@once_each
def dynamo_source(recipe: Recipe) -> DynamoSource | None:
    """The Dynamo that srtctl installs for a recipe, or None if the image's own Dynamo runs."""
    if not recipe.is_on("dynamo", "install", default=True):
        return None
    source = ("dynamo", "source")
    commit = _stated(recipe, (*source, "sha"), (*source, "rev"), ("dynamo", "hash"))
    version = _stated(
        recipe, (*source, "wheel"), (*source, "pypi"), ("dynamo", "wheel"), ("dynamo", "version")
    )
    is_built = commit or recipe.is_on("dynamo", "top_of_tree")
    repository = _stated(recipe, (*source, "git"))
    return DynamoSource(None if is_built else version, commit, repository, not (is_built or version))


def match_frontend(catalog: Catalog, program: str, recipe: Recipe, image: Node) -> tuple[Match, Node]:
    """The builds of a frontend that may run in `image`, and the line that decides it."""
    source = dynamo_source(recipe) if program == DYNAMO else None
    if source is None:
        match = catalog.match(program, image.value)
        parsed = image_named(image.value, DYNAMO) if program == DYNAMO and not match.tables else None
        if parsed and holds(parsed, DYNAMO) and (preview := _PREVIEW_TAG.fullmatch(parsed.tag)):
            return Match("nightly", catalog.on_the_way_to(DYNAMO, preview[1])), image
        return match, image
    if source.commit:
        pinned = catalog.pinned(DYNAMO, str(source.commit.value))
        return pinned or catalog.unmapped(DYNAMO, "Dynamo is built from a commit"), source.commit
    if source.version is None:  # srtctl's default changes with srtctl
        return catalog.unmapped(DYNAMO, "the recipe names no version of Dynamo"), image
    version = str(source.version.value)
    match = catalog.match_release(DYNAMO, version)
    if ".dev" in version and not match.tables:
        match = match._replace(stand_ins=catalog.on_the_way_to(DYNAMO, version))
    return match, source.version


def _stated(recipe: Recipe, *paths: tuple[str, ...]) -> Node | None:
    nodes = (recipe.tree.get(*path) for path in paths)
    return next((node for node in nodes if node and node.value), None)
