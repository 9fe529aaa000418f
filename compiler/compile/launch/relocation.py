"""Pointing a job at other places for what it reads on the host, such as a run's copy of the project."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from contextlib import suppress

from ...model.tree import KeyPath, Node, put

Mover = Callable[[str], str]
"""Gives the path at which a job is to find the file or folder that is at another."""


def relocated(recipe: Node, settings: Node, move: Mover) -> tuple[Node, Node]:
    """A job's recipe and `srtslurm.yaml`, with their mounts and scripts moved."""
    recipe = with_mounts_moved(recipe, move)
    settings = _with_hosts(settings, "default_mounts", move)
    for step in ("commands", "teardown"):
        recipe = _with_texts(recipe, ("host_setup", step), _command_mover(move))
        settings = _with_texts(settings, ("default_host_setup", step), _command_mover(move))
    # A step finds its setup script under /configs, which is a folder of srtctl's root.
    root, script = settings.read("srtctl_root"), recipe.read("setup_script")
    if root and script and (copy := move(original := f"{root}/configs/{script}")) != original:
        settings = put(settings, ("default_mounts", copy), settings.giving(f"/configs/{script}"))
    return recipe, settings


def with_mounts_moved(recipe: Node, move: Mover) -> Node:
    def moved(mount: str) -> str:
        return re.sub("^[^:]+", lambda host: move(host[0]), mount)

    return _with_texts(_with_hosts(recipe, "container_mounts", move), ("extra_mount",), moved)


def _with_hosts(tree: Node, key: str, move: Mover) -> Node:
    mounts = tree.entries_at(key)
    moved = {move(str(host)): target for host, target in mounts.items()}
    return put(tree, (key,), tree[key].holding(moved)) if mounts else tree


def _with_texts(tree: Node, path: KeyPath, change: Mover) -> Node:
    items = [node.holding(change(str(node.value))) for node in tree.items_at(*path)]
    return put(tree, path, tree.nearest(*path).holding(items)) if items else tree


def _command_mover(move: Mover) -> Mover:
    def moved(command: str) -> str:
        with suppress(ValueError):  # it is the job's shell that judges the quoting
            for word in dict.fromkeys(shlex.split(command)):
                if (new := move(word)) != word:
                    command = command.replace(shlex.quote(word), shlex.quote(new))
        return command

    return moved
