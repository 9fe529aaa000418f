"""What stands against sending a job that compiles: in its files, the run's options or the caller's shell."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..compile.job import Job
from ..compile.launch.cost import allocation
from ..compile.launch.directives import directives_of, overriding_variables
from ..compile.launch.facts import LAUNCH
from ..compile.launch.job_folder import Launch, launch_of
from ..compile.launch.script_text import unsafe_character
from ..model.diagnostics import CompileError, Diagnostic, collecting, failure, fault
from ..model.values import show
from .retries import differences


def refuse_unsafe_folder(run: Path) -> None:
    if character := unsafe_character(run):
        message = (
            f"the run's path holds {show(character)}, which srtctl writes into a job's script as shell code"
        )
        raise failure("output", message, fix="choose another --run-dir")


def refuse_other_clusters() -> None:
    """srtctl would take the cluster's name for the job's id, and infx would ask the wrong queue."""
    for name in filter(os.environ.get, LAUNCH.content.sbatch.cluster_variables):
        message = f"{name} is set, and srtctl cannot submit to another cluster"
        raise failure("slurm", message, fix="unset it, and submit from a login node of that cluster")


def launch_faults(
    job: Job, root: Path, first_try: Path | None, max_nodes: int | None, *, canary: bool
) -> list[Diagnostic]:
    """Errors and warnings. `first_try` is the folder that the job was first submitted from, if it was."""
    faults: list[Diagnostic] = []
    with collecting(faults):
        launch = launch_of(job, root)
        faults += [*launch.warnings, *_ignored_variables(launch)]
        faults += differences(first_try, launch, root) if first_try else []
        if max_nodes and (nodes := allocation(job).nodes) > max_nodes:
            faults.append(fault("cluster", f"a job of {nodes} nodes does not fit --max-nodes {max_nodes}"))
        faults += _set_twice(launch, "--max-nodes", "dependency") if max_nodes else []
        faults += _set_twice(launch, "--canary", "dependency", "kill-on-invalid-dep") if canary else []
    return faults


def drift(job: Job, root: Path, first_try: Path) -> list[Diagnostic]:
    """How a job that is not sent again would differ now. The jobs that are sent beside it get the new."""
    with suppress(CompileError):  # what keeps it from launching matters only when it is due
        return list(differences(first_try, launch_of(job, root), root))
    return []


def _ignored_variables(launch: Launch) -> Iterator[Diagnostic]:
    for name in filter(os.environ.get, overriding_variables(launch.recipe, launch.settings)):
        message = f"{name} is ignored, because it would change what the job asks of Slurm"
        yield fault("slurm", message, fix="set it in the recipe or the cluster file", severity="warning")


def _set_twice(launch: Launch, option: str, *names: str) -> Iterator[Diagnostic]:
    directives = directives_of(launch.recipe, launch.settings)
    for name in names:
        if own := directives.get(name):
            yield fault(
                "cluster", f"{option} sets the job's {name}, and so does this", own, fix="drop one of them"
            )
