"""What has changed around a job since its first try. Its recipe may be the same, and its result not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ..compile.launch.job_folder import RECIPE, SETTINGS, JobFile
from ..files.read.parse import parse
from ..model.diagnostics import CompileError, Diagnostic, fault
from ..model.recipe import Recipe
from ..model.tree import Node
from .project_copy import COPIES


def differences(first: Path, files: dict[str, JobFile], root: Path) -> Iterator[Diagnostic]:
    """Warn of what a job's new `files` give it, where the folder of its `first` try gave it otherwise."""
    fix = "results of both tries stand in one run; to keep them apart, submit to another --run-dir"
    copies = re.compile(re.escape(f"{first.parent.parent / COPIES}/") + r"[^/]+")
    try:
        texts = [(first / name).read_text(encoding="utf-8") for name in (RECIPE, SETTINGS)]
        before = _surroundings(*(copies.sub(lambda _: str(root), text).encode() for text in texts))
    except (OSError, UnicodeError, CompileError):
        if first.exists():
            message = f"cannot read {first}, so the retry's image, checkpoint and mounts are not compared"
            yield fault("job-folder", message, severity="warning")
        return
    after = _surroundings(files[RECIPE].data, files[SETTINGS].data)
    for subject in dict.fromkeys([*before, *after]):
        old, new = before.get(subject, "none"), after.get(subject, "none")
        if old != new:
            message = f"the retry's {subject} is {new}, and the first try's was {old}"
            yield fault("job-folder", message, fix=fix, severity="warning")


def _surroundings(recipe_text: bytes, settings_text: bytes) -> dict[str, str]:
    """A job's images, checkpoint and mounts, as srtctl will look them up."""
    tree, settings = parse(RECIPE, recipe_text, "recipe").root, parse(SETTINGS, settings_text, "cluster").root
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
    return found | {f"mount at {target}": str(host) for host, target in mounts}


def looked_up(settings: Node, table: str, name: object) -> str:
    """What an alias of `srtslurm.yaml` stands for. Any other name stands for itself."""
    return str(settings.read(table, name, default=name))
