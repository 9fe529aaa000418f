"""The `srtslurm.yaml` of a plain recipe: the user's own, made to work from another folder."""

from __future__ import annotations

from os.path import normpath
from pathlib import Path

from ...model.diagnostics import Diagnostic, failure, fault
from ...model.tree import KeyPath, Node, put
from ..job import Job


def users_settings(job: Job, root: Path) -> tuple[Node, list[Diagnostic]]:
    if job.cluster:
        message = f"a recipe without a master row takes your srtslurm.yaml, not cluster {job.cluster.id}"
        raise failure("cluster", message, fix="leave --cluster out")
    tree = job.workspace.srtslurm
    if tree is None:
        message = "the project has no srtslurm.yaml, so the job has no aliases, account or partition from one"
        fix = "put yours, or a link to it, in the project's folder"
        return job.tree.giving({}), [fault("job-folder", message, fix=fix, severity="warning")]
    folder = (root / tree.source.file).parent
    for path in _relative_paths(tree):
        node = tree.nearest(*path)
        tree = put(tree, path, node.giving(normpath(folder / node.value)))
    return tree, []


def _relative_paths(tree: Node) -> list[KeyPath]:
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
