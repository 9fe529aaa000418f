"""Finding the owned keys that a recipe or shared fragment sets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, fault, see
from ..load.layout import TELEMETRY, Layout
from ..load.parse import Document
from ..load.recipes import ZIP, RecipeFile
from ..model.point import KINDS, Kind, RowPoint
from ..model.tree import KeyPath, Node
from ..model.values import dotted
from .ownership import LABEL, TELEMETRY_SWITCH, Owned, owned_for


class Pin(NamedTuple):
    owned: Owned
    node: Node
    path: KeyPath
    """Where it is from the root of its file."""

    def diagnostic(self, point: RowPoint) -> Diagnostic:
        owned = self.owned
        owner = point.fields.get(owned.field) or point.fields
        fix = f"delete line {self.node.key_line}"
        if owned.path == LABEL and not point.multinode:
            fix += "; only an override_ or zip_override_ variant may carry CONC, as a label"
        elif owned.field:
            fix += "; for another value, change the master"
        elif point.kind not in owned.bound_for:
            fix += "; the workflow gives the job this variable"
        return fault(
            "bound-key",
            f"{'a shared fragment' if self.node.layer == 'fragment' else 'a recipe'} "
            f"sets {dotted(owned.path)}, which the master row owns",
            self.node,
            key=True,
            related=[see("owner", owner)],
            fix=fix,
        )


def _trie(kind: Kind) -> dict[str, Any]:
    """The owned paths as nested mappings, so that a search costs no more than the file's size."""
    root: dict[str, Any] = {}
    for owned in owned_for(kind):
        parent = root
        for step in owned.path[:-1]:
            parent = parent.setdefault(step, {})
        parent[owned.path[-1]] = owned
    return root


_OWNED = {kind: _trie(kind) for kind in KINDS}


def recipe_pins(recipe: RecipeFile, kind: Kind) -> list[Pin]:
    """The pins of every block, selected or not."""
    found = list(_search(recipe.base, _OWNED[kind], ("base",) if recipe.is_bundle else (), zipped=False))
    for key, block in recipe.blocks.items():
        pins = _search(block, _OWNED[kind], (key,), zipped=key.startswith(ZIP))
        found += (pin for pin in pins if kind[0] == "M" or pin.owned.path != LABEL)
    return found


def fragment_pins(fragment: Document, kind: Kind, layout: Layout) -> list[Pin]:
    excused = TELEMETRY_SWITCH if fragment.file == layout.fragment(TELEMETRY) else None
    return [pin for pin in _search(fragment.root, _OWNED[kind], (), zipped=False) if pin.path != excused]


def computed_pins(tree: Node, kind: Kind) -> list[Pin]:
    """The pins inside mappings that expressions gave."""
    found = _search(tree, _OWNED[kind], (), zipped=False)
    return [pin for pin in found if tree.nearest(*pin.path[:-1]).layer == "expression"]


def _search(node: Node, owned: dict[str, Any], path: KeyPath, *, zipped: bool) -> Iterator[Pin]:
    for index, item in enumerate(node.items if zipped else ()):
        yield from _search(item, owned, (*path, index), zipped=False)
    for key, child in node.entries.items():
        if isinstance(below := owned.get(key), dict):
            yield from _search(child, below, (*path, key), zipped=zipped)
        elif below:
            yield Pin(below, child, (*path, key))
