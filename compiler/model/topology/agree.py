"""Comparing a row with a recipe, both to choose a variant and for the label rules of `check`.

Both uses read the recipe in one way, and differ in how strict they are. A single-node variant is chosen as
InferenceX chooses it, by the sizes as written. A multi-node row is only checked, so a label may also have the
value that the engine adjusts a size to.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..edition import Edition
from ..engine import Engine, engine_of
from ..point import RowPoint
from ..recipe import Recipe, Role
from ..speculation import speculates
from ..values import as_text
from .shape import Shape, labelled_shape, role_shape

LABELS = {
    "CONC": ("conc", None),
    "KV_OFFLOADING": ("kv-offloading", "none"),
    "TOTAL_CPU_DRAM_GB": ("total-cpu-dram-gb", 0),
}
"""The field behind each label that a variant may carry, and the value for a point without that field."""


class Mismatch(NamedTuple):
    subject: str
    actual: Any
    wanted: Any

    def __str__(self) -> str:
        return f"{self.subject} is {as_text(self.actual)}, not {as_text(self.wanted)}"


def framework_engine(row: RowPoint, recipe: Recipe) -> Engine:
    """The engine that the row's framework means. A label that infx does not know means the recipe's."""
    return engine_of(row.framework) or recipe.generating_engine


def server_mismatches(recipe: Recipe, row: RowPoint) -> Iterator[Mismatch]:
    """How a recipe's workers differ from the one server that a single-node row describes."""
    role = recipe.roles.get("agg")
    if role is None or len(recipe.roles) > 1:
        yield Mismatch("roles", " and ".join(recipe.roles) or "empty", "agg alone")
        return
    actual, wanted = role_shape(role), labelled_shape(row.fields.plain)
    compared = [
        Mismatch("nodes", role.nodes, 1),
        Mismatch("workers", actual.workers, 1),
        Mismatch("gpus", actual.gpus, wanted.gpus),
        Mismatch("engine", role.engine.name, framework_engine(row, recipe).name),
        Mismatch("PP", actual.pp, wanted.pp),
        *_selecting_sizes(role, actual, wanted, row.edition),
    ]
    yield from (pair for pair in compared if pair.actual != pair.wanted)


def _selecting_sizes(role: Role, actual: Shape, wanted: Shape, edition: Edition) -> Iterator[Mismatch]:
    """Pair the recipe's and the row's value of each size that chooses a variant. Pairs may be equal."""
    engine, parallelism = role.engine, role.engine.parallelism
    subjects = parallelism.selects_by
    for size in parallelism.must_state:
        if role.setting(size) is None:
            yield Mismatch(engine.settings[size][0], "unset", "written out")
    if "dp-attention" in subjects:
        yield Mismatch("DP attention", actual.dp_attention, wanted.dp_attention)
    if "tp" in subjects and parallelism.takes_all_gpus:
        yield Mismatch(f"gpus, which {engine.title} takes as TP,", actual.tp, wanted.tp)
        if wanted.ep not in (1, wanted.tp):
            yield Mismatch("the row's ep", wanted.ep, f"1 or {wanted.tp}")
    elif "tp" in subjects:
        yield Mismatch(" * ".join(parallelism.row_tp).upper(), actual.tp, wanted.tp)
    if "ep" in subjects and "ep" in engine.settings:
        yield Mismatch("EP", actual.ep, wanted.ep)
    elif "ep" in subjects:
        yield Mismatch("expert parallelism", role.switch("expert-parallel"), wanted.ep > 1)
    if "dp" in subjects:
        ranks = role.size("dp") * role.size("attention-dp")
        yield Mismatch("DP", ranks, wanted.tp if wanted.dp_attention else 1)
    if "dcp" in subjects or (edition.selects_by_dcp and "dcp" in engine.settings):
        yield Mismatch("decode context size", actual.dcp, wanted.dcp)


def label_mismatches(recipe: Recipe, row: RowPoint) -> Iterator[Mismatch]:
    """The labels of a single-node variant that name another point."""
    env = recipe.tree.entries_at("benchmark", "env")
    for name, (field, default) in LABELS.items():
        if name in env and name in row.edition.labels:
            label = Mismatch(name, as_text(env[name].plain), as_text(row.read(field, default=default)))
            if label.actual != label.wanted:
                yield label


def speculation_mismatches(recipe: Recipe, row: RowPoint) -> Iterator[Mismatch]:
    """A mismatch if only one of the row and the recipe speculates."""
    label = recipe.tree.read("benchmark", "env", "SPEC_DECODING")
    actual = speculates(recipe) or (label == "mtp" and "SPEC_DECODING" in row.edition.labels)
    if actual != row.speculates:
        yield Mismatch("speculation", "on" if actual else "off", "on" if row.speculates else "off")
