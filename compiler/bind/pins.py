"""Finding the owned keys that a recipe or shared fragment sets."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, fault, see
from ..load.layout import Layout
from ..load.parse import Document
from ..load.recipes import ZIP, RecipeFile
from ..model.edition import Edition, first_edition
from ..model.point import DCGM_TELEMETRY, MULTI_NODE, NATIVE_TELEMETRY, Kind, RowPoint
from ..model.tree import KeyPath, Node
from ..model.values import dotted
from .own_keys import EVERY_ROLE
from .ownership import LABEL, TELEMETRY_SWITCHES, Owned, owned_for, project_keys


class Pin(NamedTuple):
    owned: Owned
    node: Node
    path: KeyPath
    """Where it is from the root of its file."""

    @property
    def key(self) -> KeyPath:
        """The owned key as this pin writes it."""
        keys = tuple(step for step in self.path if type(step) is not int)  # without a zip group's index
        return keys[-1:] if self.owned.in_any_env else keys[-len(self.owned.path) :]

    def diagnostic(self, point: RowPoint) -> Diagnostic:
        owned = self.owned
        owner = owned.rule or point.fields.get(owned.field) or point.fields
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
            f"sets {dotted(self.key)}, which the master row owns",
            self.node,
            key=True,
            related=[see("owner", owner)],
            fix=fix,
        )


class _Index(NamedTuple):
    """The owned keys, arranged so that a search costs no more than the file's size."""

    paths: dict[str, Any]
    """Nested mappings, with an `Owned` at the end of each path."""
    in_any_env: dict[str, Owned]


@lru_cache(maxsize=64)
def _index(kind: Kind, edition: Edition, own_keys: tuple[Owned, ...]) -> _Index:
    index = _Index({}, {})
    for owned in (*owned_for(kind, edition), *own_keys):
        if owned.in_any_env:
            index.in_any_env[owned.path[-1]] = owned
            continue
        parent = index.paths
        for step in owned.path[:-1]:
            parent = parent.setdefault(step, {})
        parent[owned.path[-1]] = owned
    return index


def recipe_pins(
    recipe: RecipeFile, kind: Kind, edition: Edition | None = None, own_keys: tuple[Owned, ...] = ()
) -> list[Pin]:
    """The pins of every block, selected or not. The default edition is 1."""
    index = _index(kind, edition or first_edition(), own_keys)
    pins = list(_pins(recipe.base, index, ("base",) if recipe.is_bundle else ()))
    for key, block in recipe.blocks.items():
        in_block = _pins(block, index, (key,), zipped=key.startswith(ZIP))
        pins += (pin for pin in in_block if kind in MULTI_NODE or pin.owned.path != LABEL)
    return pins


def fragment_pins(fragment: Document, point: RowPoint, layout: Layout) -> list[Pin]:
    names = [DCGM_TELEMETRY, *[NATIVE_TELEMETRY] * point.edition.power_by_default]
    excused = TELEMETRY_SWITCHES if fragment.file in map(layout.fragment, names) else ()
    return [pin for pin in _tree_pins(fragment.root, point) if pin.path not in excused]


def computed_pins(tree: Node, point: RowPoint) -> list[Pin]:
    """The pins inside mappings that expressions gave."""
    return [pin for pin in _tree_pins(tree, point) if tree.nearest(*pin.path[:-1]).layer == "expression"]


def _tree_pins(tree: Node, point: RowPoint) -> Iterator[Pin]:
    return _pins(tree, _index(point.kind, point.edition, project_keys(point)), ())


def _pins(block: Node, index: _Index, path: KeyPath, *, zipped: bool = False) -> Iterator[Pin]:
    yield from _search(block, index.paths, path, zipped=zipped)
    for below, node in block.walk(path) if index.in_any_env else ():
        keys = [step for step in below[-3:] if type(step) is not int]  # a zip group may list whole mappings
        if len(keys) > 1 and keys[-2] in ("env", "environment") and below[-1] in index.in_any_env:
            yield Pin(index.in_any_env[below[-1]], node, below)


def _search(node: Node, owned: dict[str, Any], path: KeyPath, *, zipped: bool) -> Iterator[Pin]:
    for index, item in enumerate(node.items if zipped else ()):
        yield from _search(item, owned, (*path, index), zipped=False)
    for key, child in node.entries.items():
        for below in filter(None, (owned.get(key), owned.get(EVERY_ROLE))):
            if isinstance(below, dict):
                yield from _search(child, below, (*path, key), zipped=zipped)
            else:
                yield Pin(below, child, (*path, key))
