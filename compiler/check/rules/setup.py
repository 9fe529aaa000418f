"""What a recipe asks the job to install, and the sizes in it that the row replaces."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.bind.resources import role_sizes
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...model.diagnostics import see, suggest
from ...model.point import RowPoint
from ...model.values import as_int, show
from ..rule import Finding, error, row_rule, warning

_SRTCTL_SCRIPTS = "utils/srt-slurm/configs"


@row_rule(
    "setup-script",
    evals=True,
    reason="""A job stops if its setup_script is in neither the recipes' configs/ folder nor that of the
    srt-slurm checkout, or in the patches/ folder of either. A project with neither folder is not checked.
    With only one of them the script may be in the other, so this is then a warning.""",
    fix="correct the name, or add the script",
    example="""
    recipe: {setup_script: instal.sh}
    files:
      recipes/configs/install.sh: "pip install demo"
    """,
)
def setup_script(job: Job, row: RowPoint) -> Iterator[Finding]:
    script = job.tree.get("setup_script")
    if script is None or not script.value:
        return
    folders = job.workspace.shared(_scripts_by_folder)
    present = [folder for folder, names in folders.items() if names]
    known = {name for names in folders.values() for name in names}
    if present and script.value not in known:
        report = error if len(present) == len(folders) else warning
        message = f"there is no {script.value} in {' or '.join(present)}"
        yield report(message, script, fix=suggest(script.value, sorted(known)))


def _scripts_by_folder(workspace: Workspace) -> dict[str, set[str]]:
    """The names by which a recipe can reach the files of each folder of scripts."""
    folders = {}
    for folder in (workspace.layout.scripts, _SRTCTL_SCRIPTS):
        paths = workspace.files.names(folder, recursive=True, suffixes=("",))
        names = {path.removeprefix(f"{folder}/") for path in paths}
        folders[folder] = names | {name.removeprefix("patches/") for name in names}
    return folders


@row_rule(
    "replaced-size",
    reason="""A row with gpus-per-worker gives each role its workers and gpus. A recipe that states other
    numbers was tuned for a shape that does not run.""",
    fix="delete the role's workers and gpus, or correct the row",
    example="""
    row: {worker: {num-worker: 2, gpus-per-worker: 8}, num-nodes: 2}
    recipe: {roles: {agg: {nodes: 2}}}
    """,
)
def replaced_size(job: Job, row: RowPoint) -> Iterator[Finding]:
    for name in role_sizes(row):
        for size in ("workers", "gpus"):
            from_row = job.recipe.roles[name].at(size)
            stated = from_row.replaced
            if stated and stated.value is not None and as_int(stated.value) != from_row.value:
                message = (
                    f"the {name} role's {size} is {show(stated.plain)}, but the row makes it {from_row.value}"
                )
                yield warning(message, stated, related=[see("row", from_row)])
