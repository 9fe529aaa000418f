"""Settings that an engine refuses together, on this GPU or for this model. `check/refusals/` has the work."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...compile.job import Job
from ...model.blank import BlankRead
from ...model.diagnostics import Diagnostic, fault, see
from ..refusals.advice import Adviser, of_record, of_shortfall
from ..refusals.declared import DeclaredJudge, Shortfall
from ..refusals.judge import Refusal, RefusalJudge
from ..refusals.own import RULE, OwnRecords
from ..refusals.record import Record
from ..rule import Finding, Fleet, NotChecked, Part, project_rule, recipe_rule
from ..views.certainty import rated
from ..views.worker import Worker, job_workers

_RELATED_LINES = 4


@recipe_rule(
    "startup-refusal",
    reason="""An engine stops at start-up on some settings that are valid one by one: together, on this GPU,
    for this model, or against the other role. What its models and kernels support is read from the release's
    source into its table. Each other refusal is a record, shipped or in the project's refusals folder.
    It is an error where the image certainly has the refusal, a warning where every release
    that the image may hold has it, and a note where only some do.""",
    fix="follow the record's fix; infx rule RECORD shows its condition and its releases",
    example="""
    recipe: {roles: {agg: {args: {enable-hierarchical-cache: true, disable-radix-cache: true}}}}
    """,
)
def startup_refusal(job: Job) -> Iterator[Finding | Part]:
    judge = job.workspace.shared(RefusalJudge)
    for role, worker in job_workers(job).items():
        for record in judge.records_for(worker):
            try:
                if refusal := judge.verdict(worker, record):
                    yield _finding(job, refusal)
            except BlankRead:  # it depends on a sweep's values, and need not make the other records do so
                yield Part(partial(_one_record, role, record))
        for name, test in DeclaredJudge(worker, job.workspace.catalog).tests.items():
            try:
                yield from [_lacking(job, worker, shortfall) for shortfall in test()]
            except BlankRead:
                yield Part(partial(_one_declaration, role, name))
        try:
            yield from _model_gaps(role, job)
        except BlankRead:
            yield Part(partial(_model_gaps, role))


def _model_gaps(role: str, job: Job) -> Iterator[Finding]:
    """A refusal that depends on the model is passed over where the fact is not known."""
    model = job_workers(job)[role].loaded
    if isinstance(model, NotChecked):
        yield model
    elif model.has_only_sizes:
        yield NotChecked("the model's record has only its sizes; infx catalog model makes a whole one")


def _one_declaration(role: str, name: str, job: Job) -> Iterator[Finding]:
    worker = job_workers(job)[role]
    for shortfall in DeclaredJudge(worker, job.workspace.catalog).tests[name]():
        yield _lacking(job, worker, shortfall)


def _lacking(job: Job, worker: Worker, shortfall: Shortfall) -> Diagnostic:
    message, _, lines, severity, values = shortfall
    fix = _adviser(job).fix_for(worker, of_shortfall(shortfall))
    first, *others = lines or [worker.image]
    related = [see("with", node) for node in others]
    if first is not worker.image:
        related.append(see("image", worker.image, worker.image.value))
    finding = fault("", message, first, key=True, related=related, fix=fix, severity=severity, values=values)
    return rated(finding, [worker.match], job.setup_script)


def _adviser(job: Job) -> Adviser:
    return Adviser(job.workspace.shared(RefusalJudge), job.workspace.catalog)


def _one_record(role: str, record: Record, job: Job) -> Iterator[Finding]:
    judge = job.workspace.shared(RefusalJudge)
    if refusal := judge.verdict(job_workers(job)[role], record):
        yield _finding(job, refusal)


def _finding(job: Job, refusal: Refusal) -> Diagnostic:
    record, worker, severity = refusal.record, refusal.worker, refusal.severity
    nodes = [node for _, node in refusal.lines] or [worker.role.engine_node or worker.role.at("args")]
    related = [
        see("with" if role == worker.role.name else role, node)
        for role, node in refusal.lines[1 : 1 + _RELATED_LINES]
    ]
    if worker.image not in nodes:
        related.append(see("image", worker.image, worker.image.value))
    fix = record.fix if severity == "note" else _adviser(job).fix_for(worker, of_record(refusal))
    fix += f"\nthe record: infx rule {record.name}"
    finding = fault("", refusal.message, nodes[0], key=True, related=related, fix=fix, severity=severity)
    if record.file:  # a project knows its own setup scripts, and has read the releases that it names
        builds = [worker.match] if record.releases and not record.images else []
        return rated(finding, builds, None, read=worker.releases)
    builds = [] if record.images else [worker.match]
    return rated(finding, builds, job.setup_script, read=worker.role.engine.builds.read)


@project_rule(
    RULE,
    reason="""A record in the project's refusals folder that cannot be read, or that does not fire on its own
    example, protects nothing. The other records still apply.""",
    fix="correct the record; docs/reference/records.md describes the form",
    example="""
    files:
      refusals/incidents.yaml: |
        version: 1
        engine: sglang
        refusals:
          long-watchdog:
            when: [--watchdog-timeuot > 3600]
            reason: a hung job holds its nodes for hours
            fix: lower watchdog-timeout
            example: {args: {watchdog-timeout: 7200}}
    """,
)
def refusal_record(fleet: Fleet) -> Iterator[Finding]:
    yield from fleet.workspace.shared(OwnRecords).faults
