"""Which pinned keys only repeat what the row gives, for every job that reads their file."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...compile.bind.ownership import ENV
from ...compile.bind.pins import Pin
from ...compile.job import Job
from ...compile.row_job import pins_of
from ...model.image import same_image
from ...model.tree import KeyPath, Node
from ...model.values import as_text, concurrency_items, same
from ..uses import Uses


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

    redundant = defaultdict(list)
    for (file, _), (pin, agreement) in agreements.items():
        if agreement.is_redundant and not any(uses.is_unjudged(file) for uses in every_use):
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
        return sorted(map(str, concurrency_items(value))) == sorted(map(str, wanted))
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
