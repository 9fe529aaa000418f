"""Finding the one variant that a point runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..diagnostics import CompileError, Diagnostic, collecting, failure, fault, see
from ..model.cluster import Cluster, node_size
from ..model.point import RowPoint
from ..model.recipe import Recipe, Synonyms
from ..model.tree import Node
from ..topology.agree import Mismatch, label_mismatches, server_mismatches, speculation_mismatches
from .evaluate import has_substitutions, substitute
from .layers import Composition

_SHOWN = 3


class Choice(NamedTuple):
    """A variant with the point's expressions evaluated."""

    composition: Composition
    view: Recipe
    faults: list[Diagnostic]


def choose(
    point: RowPoint,
    clusters: Sequence[Cluster],
    compositions: Sequence[Composition],
    synonyms: Synonyms | None = None,
) -> Choice:
    """The variant, of those that the point's reference gives, that the point runs."""
    if point.multinode:
        return _evaluated(compositions[0], point, clusters, synonyms)

    labelled = [each for each in compositions if not _labelled_for_another(each, point)]
    agreeing = [
        choice for choice, differences in _compare(labelled, point, clusters, synonyms) if not differences
    ]
    if len(agreeing) == 1:
        return agreeing[0]
    reference, recipe = point.reference, compositions[0].recipe
    if agreeing:
        raise failure(
            "variant",
            f"{len(agreeing)} variants of {recipe.file} agree with this row",
            reference,
            related=[see("agrees", _block(each), each.composition.variant.name) for each in agreeing[:8]],
            fix="select one as file.yaml:selector, or label each in benchmark.env: CONC, KV_OFFLOADING",
        )
    nearest = sorted(_compare(compositions, point, clusters, synonyms), key=lambda pair: len(pair[1]))[
        :_SHOWN
    ]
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


def _evaluated(
    composition: Composition, point: RowPoint, clusters: Sequence[Cluster], synonyms: Synonyms | None
) -> Choice:
    tree, faults = (
        substitute(composition.tree, point, clusters) if composition.varies else (composition.tree, [])
    )
    return Choice(composition, Recipe(tree, node_size(clusters), synonyms), composition.conflicts + faults)


def _labelled_for_another(composition: Composition, point: RowPoint) -> bool:
    """A quick way to pass over most of a large bundle, before evaluating anything."""
    return any(not has_substitutions(each.found) for each in label_mismatches(composition.view, point))


def _compare(
    compositions: Sequence[Composition],
    point: RowPoint,
    clusters: Sequence[Cluster],
    synonyms: Synonyms | None,
) -> Iterator[tuple[Choice, list[Mismatch]]]:
    for composition in compositions:
        choice = _evaluated(composition, point, clusters, synonyms)
        found = [*server_mismatches(choice.view, point), *label_mismatches(choice.view, point)]
        with collecting(choice.faults):
            found += speculation_mismatches(choice.view, point)
        yield choice, found
