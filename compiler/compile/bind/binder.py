"""Writing the keys that the row owns into a composed recipe. `ownership.py` lists those keys."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.diagnostics import Diagnostic, failure, fault, raise_errors
from ...model.point import RowPoint
from ...model.recipe import Recipe
from ...model.tree import KeyPath, Node, drop, put
from ...model.values import dotted
from ...model.variables import VARIABLES, variables_of
from .context import Binding
from .identity import label_faults
from .installers import pip_faults
from .ownership import ENV, keys_of
from .resources import size_faults

_FIRST = ("schema", "name", "model")
_LAST = ("telemetry", "benchmark")
_READ_BY_BINDING = {"IS_AGENTIC", "IS_MULTINODE", "RANDOM_RANGE_RATIO", "THINKING_MODE", "EVAL_ONLY"}
_READ_BY_BINDING |= {variable.name for variable in VARIABLES}


def bind_candidate(binding: Binding) -> Recipe:
    """Give a variant the keys that must be known before one variant can be chosen.

    These are the sizes of its roles and the project's own keys: either can decide whether the variant agrees
    with the row.
    """
    tree = _write(binding, binding.recipe.tree, before_selection=True)
    return binding.recipe if tree is binding.recipe.tree else binding.recipe.over(tree)


def bind(binding: Binding) -> Node:
    """Write the remaining owned keys into the chosen variant, and put its sections in the usual order."""
    raise_errors(_recipe_faults(binding))
    tree = binding.recipe.tree
    if binding.native_client:
        tree = without_labels(tree, *binding.point.edition.labels)
    tree = _write(binding, tree, before_selection=False)
    keys = [*_FIRST, *(key for key in tree.entries if key not in _LAST), *_LAST]
    return tree.holding({key: tree[key] for key in keys if key in tree.entries})


def _write(binding: Binding, tree: Node, *, before_selection: bool) -> Node:
    """Write the owned keys of one phase: those bound before a variant is chosen, or all the others."""
    point = binding.point
    for owned in keys_of(point):
        if owned.before_selection == before_selection and point.kind in owned.bound_for:
            for path, node in owned.writes(binding):
                if node is None:
                    tree = drop(tree, path)
                else:
                    _require_mappings(tree, path)
                    tree = put(tree, path, node)
    return tree


def _recipe_faults(binding: Binding) -> Iterator[Diagnostic]:
    """Report where the recipe contradicts what the row is about to give it."""
    yield from size_faults(binding)
    if binding.point.edition.identifies_speculation:
        yield from label_faults(binding.recipe, binding.point)
        yield from pip_faults(binding)


def without_labels(tree: Node, *names: str) -> Node:
    """The recipe without these names in `benchmark.env`, and without that mapping if it is then empty."""
    for name in names:
        tree = drop(tree, (*ENV, name))
    return drop(tree, ENV) if tree.read(*ENV) == {} else tree


def row_faults(point: RowPoint) -> Iterator[Diagnostic]:
    """Report what the row asks for that the binder cannot honour."""
    if (asked := point.fields.get("cpu-power")) and not point.edition.power_by_default:
        fix = "remove cpu-power, or set edition: 2 in infx.yaml"
        message = f"edition {point.edition.number} does not bind CPU power telemetry"
        yield fault("unsupported", message, asked, key=True, fix=fix)
    for name, node in point.settings.items():
        carries_field = any(name == known.name for known in variables_of(point.edition, point.kind))
        if (carries_field or name in _READ_BY_BINDING) and node.layer == "master":
            message = (
                f"this setting replaces {name} at launch, so the job's recipe may not be the generated one"
            )
            fix = "use the row's own field for it"
            yield fault("launch-setting", message, node, fix=fix, severity="warning")


def _require_mappings(tree: Node, path: KeyPath) -> None:
    """Refuse to write at `path` if the recipe has a list, a scalar or null above it."""
    parent = tree.nearest(*path[:-1])
    if not parent.is_map:
        depth = next(depth for depth in range(1, len(path)) if tree.get(*path[:depth]) is parent)
        empty = parent.value is None
        raise failure(
            "schema",
            f"{dotted(path[:depth])} must be a mapping" + (", not empty (null)" if empty else ""),
            parent,
            key=True,
            fix="delete the line: an empty section erases the layers under it" if empty else "",
        )
