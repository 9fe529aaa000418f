"""What compiles, but may not load in the srtctl that the project runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ...compile.srtctl.verdict import REVISION, UNCONFIRMED
from ...model.diagnostics import CompileError, Diagnostic, raise_errors, reaching
from ...model.memo import once_each
from ...model.tree import Node
from ..rule import Finding, Fleet, NotChecked, project_rule


@project_rule(
    REVISION,
    reason="""srtctl changes every week, and refuses a whole recipe for one key that it lacks. This key or
    value is one that only some revisions have, one that an InferenceX tree's unpatched checkout lacks, or a
    name that neither infx nor the checkout's schema lists.""",
    fix="name your checkout in infx.yaml, as srtctl: {checkout: DIR}, or run infx check --srtctl PYTHON",
    example="""
    recipe: {output: {record_launch_plan: true}}
    """,
)
def srtctl_revision(fleet: Fleet) -> Iterator[Finding]:
    yield from (doubt for doubt in _doubts(fleet) if doubt.rule == REVISION)
    judge = fleet.workspace.judge
    if checkout := judge.checkout:
        yield from map(NotChecked, checkout.gaps)
        yield from checkout.unreadable
    # No job could be bound on a cluster with such a fault.
    raise_errors(fault for extra in _extras(fleet) for fault in judge.cluster_file(extra).faults)


@project_rule(
    UNCONFIRMED,
    reason="""migrate lists the keys that infx does not know under unconfirmed-keys, so that the project
    compiles. Each is either a key of a patched srtctl, or a slip for which srtctl refuses the recipe.""",
    fix="correct the key, or move it from unconfirmed-keys to allow-keys in infx.yaml",
    example="""
    recipe: {frontend: {patched_option: true}}
    settings: {unconfirmed-keys: [frontend.patched_option]}
    """,
)
def unconfirmed_key(fleet: Fleet) -> Iterator[Finding]:
    yield from (doubt for doubt in _doubts(fleet) if doubt.rule == UNCONFIRMED)


@once_each
def _doubts(fleet: Fleet) -> list[Diagnostic]:
    """The warnings that loading left for `check`, from the jobs' recipes and from the cluster files."""
    doubts: list[Diagnostic] = []
    for job in fleet.build.jobs:
        doubts += reaching(job.doubts, job.point.id)
    cluster_files = _extras(fleet)
    if fleet.workspace.is_plain:
        with suppress(CompileError):  # compiling has reported it
            if srtslurm := fleet.workspace.srtslurm:
                cluster_files.append(srtslurm)
    for cluster_file in cluster_files:
        doubts += fleet.workspace.judge.cluster_file(cluster_file).doubts
    return doubts


def _extras(fleet: Fleet) -> list[Node]:
    """The `extra` block of each cluster in use, which is copied into `srtslurm.yaml` unchanged."""
    clusters = {cluster.id: cluster for job in fleet.build.jobs for cluster in job.clusters}
    extras = [cluster.record.get("slurm", "srt-slurm", "extra") for cluster in clusters.values()]
    return [extra for extra in extras if extra]
