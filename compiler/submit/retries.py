"""What has changed around a job since its first try. Its recipe may be the same, and its result not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ..compile.launch.facts import RECIPE
from ..compile.launch.job_folder import Launch
from ..files.read.layout import SRTSLURM
from ..files.read.parse import parse
from ..model.diagnostics import CompileError, Diagnostic, fault
from ..model.recipe import Recipe
from ..model.tree import Node
from .project_copy import COPIES


def differences(first: Path, launch: Launch, root: Path) -> Iterator[Diagnostic]:
    """Warn of what a job would get now, where the folder of its `first` try gave it otherwise."""
    copies = re.compile(re.escape(f"{first.parent.parent / COPIES}/") + "[0-9a-f]+")
    try:
        recipe, settings = (
            parse(name, (first / name).read_bytes(), name).root for name in (RECIPE, SRTSLURM)
        )
    except (OSError, CompileError):
        message = f"cannot read {first}, so that try's image, checkpoint and mounts are not compared"
        yield fault("job-folder", message, severity="warning")
        return
    before, after = _surroundings(recipe, settings), _surroundings(launch.recipe, launch.settings)
    for subject in dict.fromkeys([*before, *after]):
        old, new = copies.sub(lambda _: str(root), before.get(subject, "none")), after.get(subject, "none")
        if old != new:
            message = f"the job's {subject} is {new}, and its first try's was {old}"
            fix = "the run's results may then not be comparable; to keep them apart, use another --run-dir"
            yield fault("job-folder", message, fix=fix, severity="warning")


def _surroundings(tree: Node, settings: Node) -> dict[str, str]:
    """A job's images, checkpoint and mounts, as srtctl will look them up."""
    found = {
        "image": looked_up(settings, "containers", tree.read("model", "container")),
        "checkpoint": looked_up(settings, "model_paths", tree.read("model", "path")),
    }
    for role in Recipe(tree).working:
        if role.container:
            found[f"{role.name} image"] = looked_up(settings, "containers", role.container.value)
    mounts = [
        *settings.read("default_mounts", default={}).items(),
        *(str(mount).partition(":")[::2] for mount in tree.read("extra_mount", default=[])),
        *tree.read("container_mounts", default={}).items(),
    ]
    # A setup script's copy is mounted only to keep it as it was.
    own_script = f"/configs/{tree.read('setup_script')}"
    return found | {f"mount at {target}": str(host) for host, target in mounts if target != own_script}


def looked_up(settings: Node, table: str, name: object) -> str:
    """What an alias of `srtslurm.yaml` stands for. Any other name stands for itself."""
    return str(settings.read(table, name, default=name))
