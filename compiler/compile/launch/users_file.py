"""The `srtslurm.yaml` of a plain recipe: the user's own, made to work from another folder."""

from __future__ import annotations

from os.path import lexists, normpath
from pathlib import Path

from ...model.diagnostics import Diagnostic, failure, fault
from ...model.image import is_file
from ...model.tree import KeyPath, Node, put
from ..job import Job
from .containers import enroot_reference, respellings
from .relocation import with_mounts_moved


def users_settings(job: Job, root: Path) -> tuple[Node, list[Diagnostic]]:
    if job.cluster:
        message = f"a recipe without a master row takes your srtslurm.yaml, not cluster {job.cluster.id}"
        raise failure("cluster", message, fix="leave --cluster out")
    tree = job.workspace.srtslurm
    if tree is None:
        message = "the project has no srtslurm.yaml, so the job has no aliases, account or partition from one"
        fix = "put yours, or a link to it, in the project's folder"
        return _respelt(job.tree.giving({}), job), [fault("job-folder", message, fix=fix, severity="warning")]
    folder = (root / tree.source.file).parent
    for path in relative_paths(tree):
        node = tree.nearest(*path)
        tree = put(tree, path, node.giving(normpath(folder / node.value)))
    return _respelt(tree, job), []


def _respelt(tree: Node, job: Job) -> Node:
    """The file with every image, the recipe's too, in the spelling that enroot imports."""
    aliases = tree.entries_at("containers")
    for name, spelling in respellings(job.tree, tree).items():
        if name not in aliases:
            tree = put(tree, ("containers", name), tree.giving(spelling))
    for alias, node in aliases.items():
        if isinstance(node.value, str):
            tree = put(tree, ("containers", alias), node.holding(enroot_reference(node.value)))
    return tree


def with_absolute_paths(job: Job, root: Path) -> Node:
    """A plain recipe whose relative paths start at the project, as they do for `srtctl apply` run there."""
    tree, settings = job.tree, job.workspace.srtslurm or job.tree.giving({})

    def absolute(path: str) -> str:
        return normpath(root / path) if "{" not in path and starts_at_project(path, root) else path

    for key, table in (("path", "model_paths"), ("container", "containers")):
        node = tree["model"][key]
        if not settings.get(table, node.value) and (key == "path" or is_file(node.value)):
            tree = put(tree, ("model", key), node.holding(absolute(node.value)))
    return with_mounts_moved(tree, absolute)


def starts_at_project(path: str, root: Path) -> bool:
    """Whether a recipe's path is a relative one, and not a name or an alias."""
    return not path.startswith(("/", "~", "$", "hf:")) and (
        path.startswith(("./", "../")) or lexists(root / path)
    )


def relative_paths(tree: Node) -> list[KeyPath]:
    """Where the file has a path that depends on the working directory."""
    paths: list[KeyPath] = []
    for key in ("srtctl_root", "output_dir"):
        value = tree.read(key)
        if isinstance(value, str) and value and not value.startswith(("/", "~", "$")):
            paths.append((key,))
    for table in ("model_paths", "containers"):
        for alias, node in tree.entries_at(table).items():
            if str(node.value).startswith(("./", "../")):
                paths.append((table, alias))
    return paths
