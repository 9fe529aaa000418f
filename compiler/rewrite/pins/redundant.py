"""Which pinned keys only repeat what the row gives, for every job that reads their file."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...compile.bind.ownership import ENV
from ...compile.bind.pins import Pin
from ...compile.build import attempt_job, build_jobs
from ...compile.job import Job
from ...compile.load.master_rules import REFERENCES, has_own_launcher, is_on, rows
from ...compile.load.recipes import split_reference
from ...compile.resolve.expand import count
from ...compile.resolve.points import eval_only
from ...compile.row_job import pins_of
from ...compile.workspace import Workspace
from ...model.diagnostics import errors_in
from ...model.image import same_image
from ...model.point import RowPoint
from ...model.tree import KeyPath, Node
from ...model.values import as_text, same


class Uses(NamedTuple):
    """Everything that reads a project's recipes and fragments."""

    jobs: dict[tuple[str, bool], Job]
    """By point id, and whether it is the point's eval job."""
    unjudged: set[str]
    """The recipe files of the rows that give no job, so that nothing says which values they need."""
    is_partly_unknown: bool
    """Whether a master cannot be read, so that any file may have another use."""


def uses_of(workspace: Workspace, among: Sequence[str] = ()) -> Uses:
    """The uses by every entry of the workspace's masters, eval jobs included.

    With `among`, only these entries are compiled, and the recipes of the others are unjudged.
    """
    build = build_jobs(workspace, among)
    jobs = {(job.point.id, False): job for job in build.jobs}
    unjudged = set()
    for point in build.points:
        if (point.id, False) not in jobs:
            unjudged.add(split_reference(point.reference.value)[0])
        if isinstance(point, RowPoint) and (evaluation := eval_only(point)):
            if job := attempt_job(workspace, evaluation).job:
                jobs[point.id, True] = job
            else:
                unjudged.add(split_reference(evaluation.reference.value)[0])

    masters = workspace.masters
    expanded = Counter(point.config_key for point in build.points)
    for key, entry in masters.entries.items():
        if not has_own_launcher(entry) and (
            masters.faults(key) or expanded[key] < sum(map(count, rows(entry)))
        ):
            unjudged.update(_named_files(workspace, entry))
    is_unplaced = any(
        masters.faults(key) and not entry.get("srt-recipe-dir") for key, entry in masters.entries.items()
    )
    return Uses(jobs, unjudged, is_unplaced or bool(errors_in(masters.diagnostics)))


def _named_files(workspace: Workspace, entry: Node) -> Iterator[str]:
    """The recipe files that an unchecked entry names."""
    folder = workspace.layout.recipes(multinode=is_on(entry, "multinode"))
    for path, node in entry.walk():
        if path and path[-1] in REFERENCES:
            yield f"{folder}/{entry.read('srt-recipe-dir')}/{split_reference(str(node.plain))[0]}"


def files_of(job: Job) -> list[str]:
    return [job.composition.recipe.file, *(fragment.file for fragment in job.composition.fragments)]


@dataclass
class _Agreement:
    """Whether a pin equals the row's value, for each job that reads its file."""

    running: list[bool] = field(default_factory=list)
    """For the jobs that run the pin's block."""
    others: list[bool] = field(default_factory=list)
    """For the jobs of the file's other variants. They decide only about a variant that no job runs."""

    @property
    def is_redundant(self) -> bool:
        return all(self.running or self.others)


def redundant_pins(every_use: list[Uses]) -> dict[str, list[Pin]]:
    """By file, the pins that every use agrees with."""
    if any(uses.is_partly_unknown for uses in every_use):
        return {}
    agreements: dict[tuple[str, KeyPath], tuple[Pin, _Agreement]] = {}
    for job in (job for uses in every_use for job in uses.jobs.values()):
        assert job.row is not None
        composition = job.composition
        for pin in pins_of(job.workspace, job.row, composition.recipe, composition.fragments):
            agreement = agreements.setdefault((pin.node.source.file, pin.path), (pin, _Agreement()))[1]
            block = composition.variant.block
            if block and pin.path[0] == composition.variant.key:
                own_item = block.get(*recipe_path(pin)) or pin.node  # of a zip group's list
                agreement.running.append(_agrees(own_item, pin, job))
            elif pin.path[0] in composition.recipe.blocks:
                agreement.others.append(_agrees(pin.node, pin, job))
            else:
                agreement.running.append(_agrees(pin.node, pin, job))

    unjudged = {file for uses in every_use for file in uses.unjudged}
    redundant = defaultdict(list)
    for (file, _), (pin, agreement) in agreements.items():
        may_have_other_uses = bool(unjudged) if pin.node.layer == "fragment" else file in unjudged
        if agreement.is_redundant and not may_have_other_uses:
            redundant[file].append(pin)
    return redundant


def recipe_path(pin: Pin) -> KeyPath:
    """Where a pin's key is in the composed recipe."""
    if not pin.owned.in_any_env:
        return pin.key
    is_in_block = pin.path[0] == pin.node.layer
    return pin.path[1:] if is_in_block else pin.path


def _agrees(pinned: Node, pin: Pin, job: Job) -> bool:
    value, wanted = pinned.plain, _row_value(job, pin)
    if wanted is None:
        return False
    if isinstance(wanted, list):  # concurrencies may be a list, one number, or numbers joined by x
        items = value if isinstance(value, list) else str(value).split("x")
        return sorted(map(str, items)) == sorted(map(str, wanted))
    if pin.owned.field == "image" and isinstance(value, str):
        return same_image(value, wanted)
    return bool(as_text(value) == wanted) if isinstance(wanted, str) else same(value, wanted)


def _row_value(job: Job, pin: Pin) -> Any:
    """What the binder writes over the pin, or else what the job is given in its place."""
    path = recipe_path(pin)
    bound = job.tree.get(*path)
    if bound and bound is not job.template.get(*path):
        return bound.plain
    if path[:-1] == ENV:
        return job.point.environment().get(path[-1])
    if path[0] != "benchmark":
        return None
    return job.row.concurrencies if job.row and pin.owned.field == "conc" else job.point.read(pin.owned.field)
