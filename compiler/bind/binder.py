"""Writing the owned keys into a composed recipe."""

from __future__ import annotations

from collections.abc import Iterator

from ..diagnostics import Diagnostic, failure, fault
from ..model.point import KINDS, RowPoint
from ..model.tree import Node, drop, put
from ..model.values import dotted
from ..model.variables import VARIABLES
from ..topology.agree import LABELS
from .context import Binding
from .ownership import ENV, OWNED

_FIRST = ("schema", "name", "model")
_LAST = ("telemetry", "benchmark")
_UNIMPLEMENTED = {
    "gpus-per-worker": "deriving a recipe's nodes, workers and gpus from gpus-per-worker",
    "cpu-power": "binding CPU power telemetry for cpu-power",
}
_BOUND = {kind: [each for each in OWNED if kind in each.bound_for] for kind in KINDS}
_READ = {"IS_AGENTIC", "IS_MULTINODE", "RANDOM_RANGE_RATIO", "THINKING_MODE", "EVAL_ONLY"}
_READ |= {each.name for each in VARIABLES}


def bind(binding: Binding) -> Node:
    tree = binding.recipe.tree
    if binding.native_client:
        tree = without_labels(tree, *LABELS, "SPEC_DECODING")
    for owned in _BOUND[binding.point.kind]:
        if node := owned.value(binding):
            _require_mappings(tree, owned.path)
            tree = put(tree, owned.path, node)
    keys = [*_FIRST, *(key for key in tree.entries if key not in _LAST), *_LAST]
    return tree.holding({key: tree[key] for key in keys if key in tree.entries})


def without_labels(tree: Node, *names: str) -> Node:
    for name in names:
        tree = drop(tree, (*ENV, name))
    return drop(tree, ENV) if tree.read(*ENV) == {} else tree


def row_faults(point: RowPoint) -> Iterator[Diagnostic]:
    """What the row asks for that the binder cannot honour."""
    for holder in (point.fields, point.fields.get("prefill"), point.fields.get("decode")):
        for field, work in _UNIMPLEMENTED.items():
            if holder and (node := holder.get(field)):
                fix = f"remove {field}, and state what it stands for in the recipe"
                yield fault("unsupported", f"{work} is not implemented", node, key=True, fix=fix)
    for name, node in point.settings.items():
        if name in _READ and node.layer == "master":
            message = (
                f"this setting replaces {name} at launch, so the job's recipe may not be the generated one"
            )
            fix = "use the row's own field for it"
            yield fault("launch-setting", message, node, fix=fix, severity="warning")


def _require_mappings(tree: Node, path: tuple[str, ...]) -> None:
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
