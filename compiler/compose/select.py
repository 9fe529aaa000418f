"""Finding the one variant that a point runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..diagnostics import CompileError, Diagnostic, collecting, failure, fault, see
from ..model.cluster import Cluster, node_size
from ..model.point import Point, width
from ..model.recipe import Recipe, Role, engine_of
from ..model.speculation import speculates
from ..model.tree import Node
from ..model.values import as_text
from .evaluate import has_substitutions, substitute
from .layers import Composition

LABELS = {
    "CONC": ("conc", None),
    "KV_OFFLOADING": ("kv-offloading", "none"),
    "TOTAL_CPU_DRAM_GB": ("total-cpu-dram-gb", 0),
}
"""The `benchmark.env` names with which a single-node variant says which points it is for.

Each has its field, and the value for a point without that field.
"""

_SHOWN = 3


class Choice(NamedTuple):
    """A variant with the point's expressions evaluated."""

    composition: Composition
    view: Recipe
    faults: list[Diagnostic]


class Mismatch(NamedTuple):
    subject: str
    found: Any
    wanted: Any

    def __str__(self) -> str:
        return f"{self.subject} is {as_text(self.found)}, not {as_text(self.wanted)}"


def choose(point: Point, clusters: Sequence[Cluster], compositions: Sequence[Composition]) -> Choice:
    """The variant, of those that the point's reference gives, that the point runs."""
    if point.multinode:
        return _evaluated(compositions[0], point, clusters)

    labelled = [each for each in compositions if not _labelled_for_another(each, point)]
    agreeing = [choice for choice, differences in _compare(labelled, point, clusters) if not differences]
    if len(agreeing) == 1:
        return agreeing[0]
    reference, recipe = point.fields["srt-recipe"], compositions[0].recipe
    if agreeing:
        raise failure(
            "variant",
            f"{len(agreeing)} variants of {recipe.file} agree with this row",
            reference,
            related=[see("agrees", _block(each), each.composition.variant.name) for each in agreeing[:8]],
            fix="select one as file.yaml:selector, or label each in benchmark.env: CONC, KV_OFFLOADING",
        )
    nearest = sorted(_compare(compositions, point, clusters), key=lambda pair: len(pair[1]))[:_SHOWN]
    if nearest[0][0].faults:
        raise CompileError(nearest[0][0].faults)
    related = [
        see(
            "nearest",
            _block(choice),
            f"{choice.composition.variant.name or 'recipe'}: {'; '.join(map(str, found))}",
        )
        for choice, found in nearest
    ]
    what = f"no variant of {recipe.file} agrees" if len(compositions) > 1 else f"{recipe.file} does not agree"
    fix = "correct the row or the recipe, or add a variant for this point"
    raise CompileError([fault("variant", f"{what} with this row", reference, related=related, fix=fix)])


def _block(choice: Choice) -> Node:
    return choice.composition.variant.block or choice.composition.recipe.base


def _evaluated(composition: Composition, point: Point, clusters: Sequence[Cluster]) -> Choice:
    tree, faults = (
        substitute(composition.tree, point, clusters) if composition.varies else (composition.tree, [])
    )
    return Choice(composition, Recipe(tree, node_size(clusters)), composition.conflicts + faults)


def _labelled_for_another(composition: Composition, point: Point) -> bool:
    """A quick way to pass over most of a large bundle, before evaluating anything."""
    return any(not has_substitutions(each.found) for each in _labels(composition.view, point))


def _compare(
    compositions: Sequence[Composition], point: Point, clusters: Sequence[Cluster]
) -> Iterator[tuple[Choice, list[Mismatch]]]:
    for composition in compositions:
        choice = _evaluated(composition, point, clusters)
        found = [*_server(choice.view, point), *_labels(choice.view, point)]
        with collecting(choice.faults):
            found += _speculation(choice.view, point)
        yield choice, found


def _server(recipe: Recipe, point: Point) -> Iterator[Mismatch]:
    role = recipe.roles.get("agg")
    if role is None or len(recipe.roles) > 1:
        yield Mismatch("roles", " and ".join(recipe.roles) or "empty", "agg alone")
        return
    row = point.fields.plain
    compared = [
        Mismatch("nodes", role.nodes, 1),
        Mismatch("workers", role.workers, 1),
        Mismatch("gpus", role.gpus, width(row)),
        Mismatch("engine", role.engine, engine_of(row["framework"]) or row["framework"]),
        Mismatch("PP", role.size("pp"), row["pp"]),
        *_parallelism(role, row),
    ]
    yield from (each for each in compared if each.found != each.wanted)


def _parallelism(role: Role, row: dict[str, Any]) -> Iterator[Mismatch]:
    """What the row's `tp`, `ep` and `dp-attn` mean for each engine."""
    tp, ep = row["tp"], row["ep"]
    if role.facts.get("settings"):
        yield Mismatch("DP attention", role.dp_attention, row["dp-attn"])
    if role.engine in ("sglang", "trtllm"):
        yield Mismatch("TP", role.size("tp"), tp)
        yield Mismatch("EP", role.size("ep"), ep)
    if role.engine == "sglang":
        yield Mismatch("DP", role.size("dp") * role.size("attention-dp"), tp if row["dp-attn"] else 1)
    if role.engine == "vllm":
        yield Mismatch("TP * DP", role.size("tp") * role.size("dp"), tp)
    if role.engine == "atom":
        yield Mismatch("gpus, which ATOM takes as TP,", role.gpus, tp)
        yield Mismatch("the row's ep", ep, ep if ep in (1, tp) else f"1 or {tp}")
    if role.engine in ("vllm", "atom"):
        yield Mismatch("expert parallelism", role.switch("expert-parallel"), ep > 1)
        yield Mismatch("decode context size", role.size("dcp"), row["dcp-size"])


def _labels(recipe: Recipe, point: Point) -> Iterator[Mismatch]:
    env = recipe.tree.entries_at("benchmark", "env")
    for name, (field, default) in LABELS.items():
        if name in env:
            label = Mismatch(name, as_text(env[name].plain), as_text(point.read(field, default=default)))
            if label.found != label.wanted:
                yield label


def _speculation(recipe: Recipe, point: Point) -> Iterator[Mismatch]:
    found = speculates(recipe) or recipe.tree.read("benchmark", "env", "SPEC_DECODING") == "mtp"
    wanted = point.read("spec-decoding") != "none"
    if found != wanted:
        yield Mismatch("speculation", "on" if found else "off", "on" if wanted else "off")
