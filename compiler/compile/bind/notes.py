"""What `explain` says about a key that the binder writes."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.diagnostics import locate, position, see
from ...model.tree import KeyPath
from .context import Binding
from .own_keys import removes
from .ownership import concerns, keys_of
from .power import lane_rule


def binder_notes(binding: Binding, path: KeyPath) -> Iterator[str]:
    point, node = binding.point, binding.recipe.tree.get(*path)
    for owned in keys_of(point):
        if owned.rule and removes(owned.rule):
            if node is None and concerns(owned.rule, path):
                yield f"The rule at {position(*locate(owned.rule))} removes this key."
            continue
        if point.kind not in owned.bound_for or len(path) < len(owned.path) or not owned.overlaps(path):
            continue
        if not (owned.owned_for or owned.rule) and (node is None or node.layer not in ("master", "cluster")):
            continue  # a recipe may state this key, and here its own value stands
        yield f"The binder owns this key, and writes {owned.about.replace('`', '')}."
        if owned.field == "power" and (rule := lane_rule(binding)):
            yield f"The power rule at {position(*locate(rule))} matches: {see('', rule).text}"
