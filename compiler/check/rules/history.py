"""Workers that have failed before."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import see
from ...model.image import is_file, parse_image
from ...model.secrets import hidden
from ...model.tree import Node
from ...model.values import digest, parse_path
from ...model.worker_identity import worker_identities
from ..rule import Finding, error, recipe_rule, warning
from ..views.lessons import RunRecords, has_same_checkpoint, has_same_gpu, has_same_image
from ..views.surroundings import JobSurroundings


@recipe_rule(
    "failed-before",
    reason="""infx catalog run records each failure that a retry cannot help. A worker with the same model,
    image, GPU, arguments and variables would fail the same way. That is an error if it failed at start-up,
    unless a setup script or a moving tag may have changed the image since. It is a warning if it failed under
    a load no heavier than this job's, or for a reason outside the worker.""",
    fix="change the recipe; or, if the cause has been mended elsewhere, delete the record",
    example="""
    files:
      catalog/runs/failure.yaml: |
        version: 1
        job: demo/1k1k-tp4-c4
        log: run/node1_agg_w0.out:90
        failure:
          kind: gpu-oom
          text: CUDA out of memory. Tried to allocate 2.00 GiB.
          workers: {agg: 4925055b8609ef8b}
          at-startup: true
    """,
)
def failed_before(job: Job) -> Iterator[Finding]:
    records = job.workspace.shared(RunRecords)
    yield from records.faults
    if not records.failures:
        return
    workers = worker_identities(job.recipe.over(job.tree))  # as the job's folder has it, without defaults
    for identity in workers.values():
        for record in records.failures.get(identity, ()):
            if record.read("failure", "workers").items() <= workers.items() and _would_recur(record, job):
                yield _finding(record, job)


def _would_recur(record: Node, job: Job) -> bool:
    around = JobSurroundings(job)
    load = record.read("failure", "load", default={})
    values = {
        parse_path(path) or (): value for path, value in record.read("failure", "values", default={}).items()
    }
    return (
        all(test(record, job) for test in (has_same_image, has_same_checkpoint, has_same_gpu))
        and all((around.load(measure) or 0) >= least for measure, least in load.items())
        and all(digest(hidden(path, job.tree.read(*path))) == value for path, value in values.items())
    )


def _finding(record: Node, job: Job) -> Finding:
    failure = record["failure"]
    roles = list(failure.read("workers"))
    is_at_startup = failure.read("at-startup", default=False)
    concurrency = failure.read("load", "concurrency")
    when = " at start-up" if is_at_startup else f" at concurrency {concurrency}" * bool(concurrency)
    subject = (
        f"the {roles[0]} worker is identical to one"
        if len(roles) == 1
        else "the workers are identical to those"
    )
    message = f"{subject} that failed{when} with {failure.read('kind')} in job {record.read('job')}"
    changes = failure.read("change", default={})
    written = (job.tree.get(*(parse_path(path) or (path,))) for path in changes)
    at = next(filter(None, written), job.recipe.roles[roles[0]].at("args"))
    remedies = (
        ", or ".join(f"{direction} {path}" for path, direction in changes.items()) or "change the recipe"
    )
    fix = f"{remedies}\nif the cause has been mended elsewhere, delete {record.source.file}"
    related = [see("log", failure["text"], failure.read("text"))]
    report = error if is_at_startup and not job.setup_script and _is_fixed(job.image.value) else warning
    return report(message, at, related=related, fix=fix)


def _is_fixed(image: str) -> bool:
    """Whether an image's name stays with one build. A tag without a digit, such as `latest`, moves."""
    parsed = parse_image(image)
    return bool(parsed.digest or re.search(r"\d", image.rpartition("/")[2] if is_file(image) else parsed.tag))
