"""Finding the one variant that a point runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ...model.cluster import Cluster
from ...model.diagnostics import CompileError, Diagnostic, collecting, failure, fault, see
from ...model.point import RowPoint
from ...model.recipe import Recipe, schema_of
from ...model.topology.agree import (
    LABELS,
    Mismatch,
    label_mismatches,
    server_mismatches,
    speculation_mismatches,
)
from ...model.tree import Node
from ...model.values import as_text
from .evaluate import has_substitutions, substitute
from .layers import Composition

_NEAREST_SHOWN = 3

Reading = Callable[[Node], Recipe]
"""Makes a candidate's tree into the recipe that is compared with the row."""


class EvaluatedVariant(NamedTuple):
    """A variant with the point's expressions evaluated."""

    composition: Composition
    evaluated: Node
    """The variant's tree, before the row has given it any key."""
    view: Recipe
    """The recipe that is compared with the row."""
    faults: list[Diagnostic]


class Variants:
    """The variants that one reference gives, indexed by label so that a point need not try them all."""

    def __init__(self, compositions: Sequence[Composition], labels: Sequence[str] = ()) -> None:
        self._label_names = [name for name in LABELS if name in labels]
        self.compositions = compositions
        self.fragments = list(dict.fromkeys(part for variant in compositions for part in variant.fragments))
        self._by_labels: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
        for index, composition in enumerate(compositions):
            self._by_labels[tuple(_label(composition, name) for name in self._label_names)].append(index)

    def labelled_for(self, point: RowPoint) -> list[Composition]:
        """The variants whose every label is either the point's value or absent, in their order."""
        labels = (LABELS[name] for name in self._label_names)
        wanted = [(as_text(point.read(field, default=default)), None) for field, default in labels]
        indexes = [index for texts in product(*wanted) for index in self._by_labels.get(texts, ())]
        return [self.compositions[index] for index in sorted(indexes)]


def _label(composition: Composition, name: str) -> str | None:
    """A label's text. None if it is absent, or is known only once it is evaluated."""
    node = composition.tree.entries_at("benchmark", "env").get(name)
    return None if node is None or has_substitutions(as_text(node.plain)) else as_text(node.plain)


def choose(
    point: RowPoint, clusters: Sequence[Cluster], variants: Variants, read: Reading
) -> EvaluatedVariant:
    """Choose the variant that the point runs, from those that its reference gives.

    A multi-node row names its variant. A single-node row runs the one variant that agrees with its sizes and
    labels: if none does, or several do, that is an error.
    """
    compositions = variants.compositions
    if point.multinode:
        return _evaluated(compositions[0], point, clusters, read)

    labelled = variants.labelled_for(point)
    agreeing = [
        choice for choice, differences in _compare(labelled, point, clusters, read) if not differences
    ]
    if len(agreeing) == 1:
        return agreeing[0]
    reference, recipe = point.reference, compositions[0].recipe
    if agreeing:
        raise failure(
            "variant",
            f"{len(agreeing)} variants of {recipe.file} agree with this row",
            reference,
            related=[
                see("agrees", _block(choice), choice.composition.variant.name) for choice in agreeing[:8]
            ],
            fix="select one as file.yaml:selector, or label each in benchmark.env: CONC, KV_OFFLOADING",
        )
    compared = _compare(compositions, point, clusters, read)
    nearest = sorted(compared, key=lambda pair: len(pair[1]))[:_NEAREST_SHOWN]  # fewest differences first
    best_choice, _ = nearest[0]
    if best_choice.faults:  # these may be why it does not agree
        raise CompileError(best_choice.faults)
    related = [
        see(
            "nearest",
            _block(choice),
            f"{choice.composition.variant.name or 'recipe'}: {'; '.join(map(str, differences))}",
        )
        for choice, differences in nearest
    ]
    subject = (
        f"no variant of {recipe.file} agrees" if len(compositions) > 1 else f"{recipe.file} does not agree"
    )
    fix = "correct the row or the recipe, or add a variant for this job"
    if "roles" in best_choice.evaluated.entries and schema_of(best_choice.evaluated) == 1:
        fix = f"add schema: 2 to {recipe.file}; without it, srtctl does not know roles"
    raise CompileError([fault("variant", f"{subject} with this row", reference, related=related, fix=fix)])


def _block(choice: EvaluatedVariant) -> Node:
    return choice.composition.variant.block or choice.composition.recipe.base


def _evaluated(
    composition: Composition, point: RowPoint, clusters: Sequence[Cluster], read: Reading
) -> EvaluatedVariant:
    """Evaluate a variant for the point. Faults are kept, not raised: they count only if it is chosen."""
    tree = composition.tree
    faults: list[Diagnostic] = []
    if composition.varies:
        tree, faults = substitute(tree, point, clusters)
    view = None
    with collecting(faults):
        view = read(tree)
    return EvaluatedVariant(composition, tree, view or Recipe(tree), composition.conflicts + faults)


def _compare(
    compositions: Sequence[Composition],
    point: RowPoint,
    clusters: Sequence[Cluster],
    read: Reading,
) -> Iterator[tuple[EvaluatedVariant, list[Mismatch]]]:
    """Evaluate each variant, and pair it with the ways in which it differs from the row."""
    for composition in compositions:
        choice = _evaluated(composition, point, clusters, read)
        differences = [*server_mismatches(choice.view, point), *label_mismatches(choice.view, point)]
        with collecting(choice.faults):
            differences += speculation_mismatches(choice.view, point)
        yield choice, differences
