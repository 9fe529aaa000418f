"""What a recipe's model and images stand for, and having the cluster give a row's job the same files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from os.path import abspath
from pathlib import PurePosixPath
from typing import NamedTuple

from ...compile.launch.containers import images_in
from ...model.cluster import Cluster
from ...model.image import is_alias, is_file
from ...model.recipe import Recipe
from ...model.tree import Node
from ..cluster_file import EXTRA, Srtslurm

HUB = "hf:"
MODELS, IMAGES = "model_paths", "containers"
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


class Named(NamedTuple):
    """A model or an image."""

    name: str | None
    """What the Hub or a registry calls it, if the recipe tells."""
    file: str | None
    """Where it is staged, if the recipe runs it from there."""


class Aliases:
    """The tables of a recipe's own `srtslurm.yaml`, and then those that the project's clusters have."""

    def __init__(self, srtslurm: Srtslurm | None, clusters: Sequence[Cluster]) -> None:
        holders = [srtslurm and srtslurm.tree, *(cluster.record.get(*EXTRA) for cluster in clusters)]
        self._holders = [holder for holder in holders if holder]

    def model(self, recipe: Recipe) -> Named:
        tree = recipe.tree
        written = tree.read("model", "path")
        path = self._target(MODELS, written) or written
        names = [text.removeprefix(HUB) for text in (path, written) if text.startswith(HUB)]
        names += filter(_HUB_NAME.fullmatch, [str(tree.read("identity", "model", "repo"))])
        # Recipes serve a quantised checkpoint under its base model's name, so that name alone is no evidence.
        folders = {PurePosixPath(text).name.lower() for text in (path, written)}
        served = (str(node.plain) for role in recipe.working if (node := role.arg("served-model-name")))
        names += [
            name for name in filter(_HUB_NAME.fullmatch, served) if name.lower().split("/")[1] in folders
        ]
        is_path = not path.startswith(HUB) and (path != written or path.startswith(("/", ".", "~", "$")))
        return Named(next(iter(names), None), _absolute(path) if is_path else None)

    def image(self, tree: Node) -> Named:
        written = tree.read("model", "container")
        target = self._target(IMAGES, written) or written
        choices = (target, written, tree.read("identity", "container", "image"))
        names = (name for name in choices if name and not is_alias(name) and not is_file(name))
        return Named(next(names, None), _absolute(target) if is_file(target) else None)

    def helper_images(self, tree: Node) -> dict[str, str]:
        """The aliases of the other images that a recipe names, such as nginx's."""
        names = [node.value for node in images_in(tree) if node is not tree.get("model", "container")]
        return {name: target for name in names if (target := self._target(IMAGES, name))}

    def unresolved(self, tree: Node) -> dict[str, str]:
        """The model and the image, by their fields, where each is an alias that no table has."""
        model, image = tree.read("model", "path"), tree.read("model", "container")
        aliases = {"model": (MODELS, model), "image": (IMAGES, image)}
        return {
            field: name
            for field, (table, name) in aliases.items()
            if is_alias(name) and not is_file(name) and not self._target(table, name)
        }

    def _target(self, table: str, alias: str) -> str | None:
        return next(filter(None, (holder.read(table, alias) for holder in self._holders)), None)


def _absolute(path: str) -> str:
    return path if path.startswith(("/", "~", "$")) else abspath(path)  # noqa: PTH100 - links are kept
