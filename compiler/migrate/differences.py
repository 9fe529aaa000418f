"""The differences between a whole recipe and its bound recipe, and what explains each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..bind.ownership import ENV, owned_for
from ..job import Job
from ..model.image import same_image
from ..model.point import RowPoint
from ..model.tree import KeyPath
from ..model.values import as_int, as_text, dotted, same, show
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
        old, new = ("absent" if each is ABSENT else show(each, 400) for each in (self.old, self.new))
        instead = "" if self.instead is None else f"; the job gets {show(self.instead, 400)}"
        return f"{dotted(self.path)}: {old} -> {new}{instead}"


def differences(old: Any, new: Any, path: KeyPath = ()) -> Iterator[Difference]:
    """Each leaf that differs. `1`, `1.0`, `"1"` and `true` all do; key order does not count."""
    if repr(old) == repr(new):  # most are, and this is the quickest way to tell
        return
    sides: list[Any] = [{} if each is ABSENT else each for each in (old, new)]
    if all(type(each) is dict for each in sides) and any(sides):
        for key in sides[0] | sides[1]:
            yield from differences(sides[0].get(key, ABSENT), sides[1].get(key, ABSENT), (*path, key))
    elif old is ABSENT or new is ABSENT or not same(old, new):
        yield Difference(path, old, new)


def classify(each: Difference, original: Original, compiled: Job) -> str | None:
    """The topic of the report that explains a difference, or None if nothing does."""
    point = row_of(compiled)
    if each.old is None and each.new is ABSENT and original.variant.is_zip:
        return "zip-null"
    if each.path[0] == "telemetry":
        return _telemetry(each, original, compiled)
    if (field := _field(each.path, point)) is not None:
        return _owned(each, field)
    if each.path in _HOLDERS and {} in (each.old, each.new) and ABSENT in (each.old, each.new):
        return "bound"
    source = compiled.recipe.tree.get(*each.path)
    if each.path == CLIENT[1] and each.old is ABSENT and each.new is None:
        return "respelt"
    if each.old is ABSENT and source and source.layer == "fragment":
        return "client" if each.path in CLIENT else "lane"
    return None


def _telemetry(each: Difference, original: Original, compiled: Job) -> str | None:
    if original.measures_power != row_of(compiled).power:
        return "power" if row_of(compiled).multinode else "single-node-power"
    is_refused = each.path[:2] in refused_telemetry(original.view.tree)
    if not original.measures_power or (is_refused and each.new is ABSENT):
        return "old-telemetry"
    if each.path in _OWNED_PATHS:
        return "power" if type(each.new) is int and as_int(each.old) not in (None, each.new) else "bound"
    return "power" if each.old is ABSENT else None


def _owned(each: Difference, field: str) -> str:
    if each.old is ABSENT or each.old is None:
        return "bound"
    meant = each.instead if each.new is ABSENT else each.new
    if _agrees(field, each.old, meant):
        return "workflow" if each.new is ABSENT else "respelt"
    if each.path[0] == "model" and field != "precision" and _is_alias(as_text(each.old)):
        return "bound"
    if field in _DRIFT:
        return field
    is_workload = field in ("isl", "osl") or each.path[-1] in _WORKLOAD
    is_label = each.new is ABSENT and meant is not None
    return "workload" if is_workload or is_label else "environment"


def _field(path: KeyPath, point: RowPoint) -> str | None:
    """For an owned key, the row's field that decides it, or "" if none does. None for any other key."""
    fields = (
        each.field or _ROW_FIELDS.get(path[-1], "") for each in owned_for(point.kind) if each.path == path
    )
    return next(fields, None)


def with_replacement(each: Difference, point: RowPoint) -> Difference:
    field = _field(each.path, point)
    if field is None or each.new is not ABSENT:
        return each
    is_variable = each.path[:-1] == ENV
    return each._replace(instead=point.environment().get(each.path[-1]) if is_variable else point.read(field))


def _agrees(field: str, old: Any, new: Any) -> bool:
    if field == "conc":
        return _levels(old) == _levels(new)
    if field == "image":
        return same_image(as_text(old), as_text(new))
    return as_text(old).removeprefix("hf:") == as_text(new).removeprefix("hf:")


def _levels(value: Any) -> list[int | None]:
    return [as_int(each) for each in (value if type(value) is list else re.split("[x ]", as_text(value)))]


def _is_alias(name: str) -> bool:
    """Whether it is a name for `srtslurm.yaml` to resolve, and not a path or a registry's reference."""
    return not re.search("[/:#]", name)
