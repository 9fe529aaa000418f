"""`check --srtctl`: the last word on every job, from the loader of a real srtctl."""

from __future__ import annotations

from collections.abc import Sequence

from ..compile.job import Job
from ..compile.launch.facts import NEEDS_NEWER, is_from_older_srtctl
from ..compile.srtctl.loader import LoadRequest, load_all, located
from ..files.read.files import whole_file
from ..files.read.layout import SRTSLURM
from ..files.write.text import Emitter
from ..model.cluster import node_size
from ..model.diagnostics import CompileError, Diagnostic, fault, reaching
from ..model.tree import Node


def loader_faults(python: str, jobs: Sequence[Job]) -> list[Diagnostic]:
    """What the srtctl of the interpreter `python` refuses in these jobs, or why it could not be asked."""
    emitter = Emitter()
    loads = []
    for job in jobs:
        cluster_file = _cluster_file(job)
        cluster_text = emitter.mapping(cluster_file.plain) if cluster_file.is_map else ""
        loads.append(
            (job.point.id, job.tree, cluster_file, LoadRequest(emitter.mapping(job.tree.plain), cluster_text))
        )
    try:
        answers = load_all(python, [request for *_, request in loads])
    except CompileError as error:
        return error.diagnostics

    faults: list[Diagnostic] = []
    for point_id, recipe, cluster_file, request in loads:
        for refusal in answers[request].recipe:
            if is_from_older_srtctl(refusal):
                message, fix = "this srtctl is older than 2.x", NEEDS_NEWER
                faults += reaching([fault("srtctl", message, recipe.nearest("schema"), fix=fix)], point_id)
            else:
                faults += reaching(located(refusal, recipe, "srtctl refuses the recipe"), point_id)
        for refusal in answers[request].cluster_file:
            faults += reaching(located(refusal, cluster_file, f"srtctl ignores all of {SRTSLURM}"), point_id)
    return faults


def _cluster_file(job: Job) -> Node:
    """The user's own `srtslurm.yaml`, or else the part of a cluster's that bears on loading a recipe."""
    nothing = whole_file(SRTSLURM).giving({})
    if job.row is None and not job.clusters:
        try:
            return job.workspace.srtslurm or nothing
        except CompileError:  # compiling has reported it
            return nothing
    if job.recipe.schema == 1:
        return nothing
    entries = dict(job.cluster.record.entries_at("slurm", "srt-slurm", "extra")) if job.cluster else {}
    if size := node_size(job.clusters):
        entries["gpus_per_node"] = nothing.giving(size)
    return nothing.holding(entries)
