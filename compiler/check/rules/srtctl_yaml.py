"""YAML that infx's parser reads, and srtctl's does not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import yaml

from ...model.diagnostics import CompileError, Diagnostic, reaching
from ...model.tree import Node, Source
from ..rule import Finding, Fleet, error, project_rule

_DOUBTFUL = [
    re.compile(pattern) for pattern in ("\t", r"\?", r"![\s,\]}]", r"\|[-+0-9]*#", ">[-+0-9]*#", "\n%")
]
"""What the two parsers are known to read differently. Python's is slow, so it gets only files with these."""
_ANCHOR = re.compile(r"&([\w-]+)")


@project_rule(
    "srtctl-yaml",
    reason="""srtctl reads a plain recipe and srtslurm.yaml with PyYAML's Python loader, which is stricter
    than most: it refuses a tab before a value or a comment, and an anchor that is defined twice. It then
    refuses the recipe, or goes on without any of srtslurm.yaml.""",
    fix="put the value in quotes, or write it in block style",
    example="""
    files:
      recipes/demo-master.yaml: null
      recipes/demo/recipe.yaml: |
        name: demo
        model: {path: "hf:acme/Demo", container: "lmsysorg/sglang:v0.5.15", precision: fp8}
        resources: {gpu_type: h200, gpus_per_node: &size 8, agg_nodes: &size 1, agg_workers: 1}
    """,
)
def srtctl_yaml(fleet: Fleet) -> Iterator[Finding]:
    jobs_by_source: dict[Source, list[str]] = defaultdict(list)
    for job in fleet.build.jobs:
        if job.row is None and not job.composition.fragments:  # srtctl gets any other recipe from infx
            jobs_by_source[job.composition.recipe.document.root.source].append(job.point.id)
    if fleet.workspace.is_plain:
        with suppress(CompileError):  # compiling has reported it
            if settings := fleet.workspace.srtslurm:
                jobs_by_source[settings.source] = [job.point.id for job in fleet.build.jobs]
    for source, ids in jobs_by_source.items():
        yield from reaching(_refusal(source), *ids)


def _refusal(source: Source) -> Iterator[Diagnostic]:
    text = f"\n{source.text}"
    anchors = _ANCHOR.findall(text)
    if len(set(anchors)) == len(anchors) and not any(pattern.search(text) for pattern in _DOUBTFUL):
        return
    try:
        yaml.safe_load(source.text)
    except yaml.MarkedYAMLError as refusal:
        assert refusal.problem_mark is not None
        at = Node(None, source, "", refusal.problem_mark.line + 1, refusal.problem_mark.column + 1)
        if "\t" in source.line(at.line):
            yield error("srtctl's YAML parser refuses the tab on this line", at, fix="use spaces")
        elif "duplicate anchor" in str(refusal.context):
            message = "srtctl's YAML parser refuses an anchor that is defined twice"
            yield error(message, at, fix="give this one another name")
        else:
            yield error(f"srtctl's YAML parser refuses this: {refusal.problem}", at)
