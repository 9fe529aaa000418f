"""The words for what a job is. Factoring shares values only among recipes that such words describe."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from ...compile.job import Job
from ...model.diagnostics import CompileError
from ...model.speculation import speculates

Traits = dict[str, str]


def traits_of(job: Job) -> Traits:
    """Each is fit for a file's name. A trait that does not apply is empty."""
    recipe, row, workload = job.recipe, job.row, job.workload
    generator = recipe.generator
    isl, osl = (workload.isl, workload.osl) if workload else (None, None)
    is_speculative = has_dp_attention = False
    with suppress(CompileError):  # a malformed argument is for `check` to report
        is_speculative = speculates(recipe)
        has_dp_attention = generator is not None and generator.dp_attention
    words = {
        "engine": recipe.generating_engine.name,
        "model": row.read("model-prefix") if row else posixpath.basename(str(job.model.value).rstrip("/")),
        "precision": job.point.read("precision", default=""),
        "gpu": recipe.tree.read("resources", "gpu_type", default=""),
        "frontend": recipe.frontend,
        "scenario": "agentx" if row and row.agentic else "",
        "mode": "disagg" if recipe.disaggregated else "agg",
        "speculation": "spec" if is_speculative else "no-spec",
        "attention": "dpa" if has_dp_attention else "no-dpa",
        "lengths": f"{_length(isl.value)}{_length(osl.value)}" if isl and osl else "",
        "layout": f"schema{recipe.schema}",
    }
    return {name: re.sub(r"[^\w.]+", "-", str(word).lower()).strip("-.")[:48] for name, word in words.items()}


def _length(tokens: int) -> str:
    return f"{tokens // 1024}k" if tokens % 1024 == 0 else f"-{tokens}"


def common_traits(jobs: Iterable[Job]) -> Traits:
    """The traits on which all the jobs agree. A sweep's points are alike, so one stands for them."""
    first, *others = map(traits_of, {(job.composition, job.point.config_key): job for job in jobs}.values())
    return {name: word for name, word in first.items() if all(other[name] == word for other in others)}
