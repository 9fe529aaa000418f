"""The differences between a whole recipe and its bound recipe, and what explains each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...compile.bind.ownership import ENV, owned_for
from ...compile.job import Job
from ...model.image import is_bare_word, same_image
from ...model.point import RowPoint
from ...model.tree import KeyPath
from ...model.values import as_int, as_text, concurrency_items, dotted, same, show
from .draft import row_of
from .old import Original
from .recipes import CLIENT, refused_telemetry

ABSENT: Any = object()

_OWNED_PATHS = {owned.path for owned in owned_for(None)}
_HOLDERS = {path[:depth] for path in _OWNED_PATHS for depth in range(1, len(path))}
_ROW_FIELDS = {"IMAGE": "image", "PRECISION": "precision", "CONC_LIST": "conc", "MODEL_PREFIX": "model"}
_WORKLOAD = ("RANDOM_RANGE_RATIO", "USE_CHAT_TEMPLATE", "DURATION", "MAX_MODEL_LEN")
_DRIFT = ("image", "model", "precision", "conc")


class Difference(NamedTuple):
    path: KeyPath
    old: Any
    new: Any
    instead: Any = None
    """What the job gets from elsewhere, for an owned key that the bound recipe lacks."""

    def __str__(self) -> str:
        old, new = ("absent" if value is ABSENT else show(value, 400) for value in (self.old, self.new))
        instead = "" if self.instead is None else f"; the job gets {show(self.instead, 400)}"
        return f"{dotted(self.path)}: {old} -> {new}{instead}"


def differences(old: Any, new: Any, path: KeyPath = ()) -> Iterator[Difference]:
    """The leaves that differ between two plain values. Types count, as in `1` and `"1"`; key order does not.

    `review.changes` also looks inside lists and JSON text. The proof must not, since a respelt JSON flag is a
    change that it has to explain.
    """
    if repr(old) == repr(new):  # most are, and this is the quickest way to tell
        return
    sides: list[Any] = [{} if value is ABSENT else value for value in (old, new)]
    if all(type(side) is dict for side in sides) and any(sides):
        for key in sides[0] | sides[1]:
            yield from differences(sides[0].get(key, ABSENT), sides[1].get(key, ABSENT), (*path, key))
    elif old is ABSENT or new is ABSENT or not same(old, new):
        yield Difference(path, old, new)


def classify(difference: Difference, original: Original, compiled: Job) -> str | None:
    """The topic of the report that explains a difference, or None if nothing does."""
    point = row_of(compiled)
    if difference.old is None and difference.new is ABSENT and original.variant.is_zip:
        return "zip-null"
    if difference.path[0] == "telemetry":
        return _telemetry(difference, original, compiled)
    if (field := _field(difference.path, point)) is not None:
        return _owned(difference, field)
    if (
        difference.path in _HOLDERS
        and {} in (difference.old, difference.new)
        and ABSENT in (difference.old, difference.new)
    ):
        return "bound"
    source = compiled.recipe.tree.get(*difference.path)
    if difference.path == CLIENT[1] and difference.old is ABSENT and difference.new is None:
        return "respelt"
    if difference.old is ABSENT and source and source.layer == "fragment":
        return "client" if difference.path in CLIENT else "lane"
    return None


def _telemetry(difference: Difference, original: Original, compiled: Job) -> str | None:
    """The topic for a difference under `telemetry`, or None if nothing explains it."""
    if original.measures_power != row_of(compiled).power:
        return "power" if row_of(compiled).multinode else "single-node-power"
    is_refused = difference.path[:2] in refused_telemetry(original.view.tree)
    if not original.measures_power or (is_refused and difference.new is ABSENT):
        return "old-telemetry"
    if difference.path in _OWNED_PATHS:
        return (
            "power"
            if type(difference.new) is int and as_int(difference.old) not in (None, difference.new)
            else "bound"
        )
    return "power" if difference.old is ABSENT else None


def _owned(difference: Difference, field: str) -> str:
    """The topic for a difference in a key that the row owns. `field` is the row's field that decides it."""
    if difference.old is ABSENT or difference.old is None:
        return "bound"
    meant = difference.instead if difference.new is ABSENT else difference.new
    if _agrees(field, difference.old, meant):
        return "workflow" if difference.new is ABSENT else "respelt"
    if difference.path[0] == "model" and field != "precision" and is_bare_word(as_text(difference.old)):
        return "bound"
    if field in _DRIFT:
        return field
    is_workload = field in ("isl", "osl") or difference.path[-1] in _WORKLOAD
    is_label = difference.new is ABSENT and meant is not None
    return "workload" if is_workload or is_label else "environment"


def _field(path: KeyPath, point: RowPoint) -> str | None:
    """For an owned key, the row's field that decides it, or "" if none does. None for any other key."""
    fields = (
        owned.field or _ROW_FIELDS.get(path[-1], "")
        for owned in owned_for(point.kind, point.edition)
        if owned.path == path
    )
    return next(fields, None)


def with_replacement(difference: Difference, point: RowPoint) -> Difference:
    """For an owned key that the bound recipe lacks, add the value that the job gets from its row instead."""
    field = _field(difference.path, point)
    if field is None or difference.new is not ABSENT:
        return difference
    is_variable = difference.path[:-1] == ENV
    return difference._replace(
        instead=point.environment().get(difference.path[-1]) if is_variable else point.read(field)
    )


def _agrees(field: str, old: Any, new: Any) -> bool:
    if field == "conc":
        return _levels(old) == _levels(new)
    if field == "image":
        return same_image(as_text(old), as_text(new))
    return as_text(old).removeprefix("hf:") == as_text(new).removeprefix("hf:")


def _levels(value: Any) -> list[int | None]:
    return [as_int(level) for level in concurrency_items(value)]
