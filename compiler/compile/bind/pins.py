"""Finding pins: keys that a recipe or a shared fragment sets although the row owns them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ...files.read.layout import Layout
from ...files.read.parse import Document
from ...model.diagnostics import Diagnostic, fault, see
from ...model.edition import Edition, first_edition
from ...model.point import DCGM_TELEMETRY, MULTI_NODE, NATIVE_TELEMETRY, Kind, RowPoint
from ...model.tree import KeyPath, Node
from ...model.values import dotted
from ..load.recipes import RecipeFile
from ..load.selectors import ZIP
from .own_keys import EVERY_ROLE
from .ownership import LABEL, TELEMETRY_SWITCHES, Owned, owned_for, project_keys


class Pin(NamedTuple):
    """One place where a file sets an owned key."""

    owned: Owned
    node: Node
    path: KeyPath
    """The path to the pin from the root of its file."""
    is_among_pins: bool = False
    """Whether its mapping holds only pins, and would be an empty section without them."""

    @property
    def key(self) -> KeyPath:
        """The owned key as this pin writes it."""
        keys = tuple(step for step in self.path if type(step) is not int)  # without a zip group's index
        return keys[-1:] if self.owned.in_any_env else keys[-len(self.owned.path) :]

    def _deletion(self) -> str:
        """The whole line may go only if it holds this key and its value, and nothing else."""
        node = self.node
        starts_line = not node.source.line(node.key_line)[: node.key_column - 1].strip()
        has_comma = node.source.line(node.key_line).rstrip().endswith((",", "}"))
        if starts_line and not has_comma and node.end and node.end[0] == node.key_line:
            section = f", and {self.path[-2]} once it is empty" if self.is_among_pins else ""
            return f"delete line {node.key_line}{section}"
        return f"delete {self.key[-1]} and its value"

    def diagnostic(self, point: RowPoint) -> Diagnostic:
        owned = self.owned
        owner = owned.rule or point.fields.get(owned.field) or point.fields
        fix = self._deletion()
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
            stops_job=False,
        )


class _Index(NamedTuple):
    """The owned keys, arranged so that a search costs no more than the file's size."""

    paths: dict[str, Any]
    """Nested mappings, with an `Owned` at the end of each path."""
    in_any_env: dict[str, Owned]


@lru_cache(maxsize=64)
def _index(kind: Kind, edition: Edition, own_keys: tuple[Owned, ...]) -> _Index:
    index = _Index({}, {})
    for owned in (*owned_for(kind, edition), *(key for key in own_keys if key.owned_for)):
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
    """The pins in a recipe file's base and in all its blocks, whether a row selects them or not.

    A single-node variant may carry CONC as a label, so that is no pin. The default edition is 1.
    """
    index = _index(kind, edition or first_edition(), own_keys)
    pins = list(_pins(recipe.base, index, ("base",) if recipe.is_bundle else ()))
    for key, block in recipe.blocks.items():
        in_block = _pins(block, index, (key,), zipped=key.startswith(ZIP))
        pins += (pin for pin in in_block if kind in MULTI_NODE or pin.owned.path != LABEL)
    return pins


def fragment_pins(fragment: Document, point: RowPoint, layout: Layout) -> list[Pin]:
    """The pins in a shared fragment. A telemetry fragment may set the switches that turn telemetry on."""
    names = [DCGM_TELEMETRY, NATIVE_TELEMETRY] if point.edition.power_by_default else [DCGM_TELEMETRY]
    excused = TELEMETRY_SWITCHES if fragment.file in map(layout.fragment, names) else ()
    return [pin for pin in _tree_pins(fragment.root, point) if pin.path not in excused]


def computed_pins(tree: Node, point: RowPoint) -> list[Pin]:
    """The pins inside mappings that expressions gave, which the text of a file does not show."""
    return [pin for pin in _tree_pins(tree, point) if tree.nearest(*pin.path[:-1]).layer == "expression"]


def _tree_pins(tree: Node, point: RowPoint) -> Iterator[Pin]:
    return _pins(tree, _index(point.kind, point.edition, project_keys(point)), ())


def _pins(block: Node, index: _Index, path: KeyPath, *, zipped: bool = False) -> Iterator[Pin]:
    """The pins in the block at `path`: first keys with a fixed place, then variables owned in any `env`."""
    yield from _search(block, index.paths, path, zipped=zipped)
    if not index.in_any_env:
        return
    for node_path, node in block.walk(path):
        # Skip list indexes, because a zip group may list whole mappings.
        keys = [step for step in node_path[-3:] if type(step) is not int]
        if len(keys) > 1 and keys[-2] in ("env", "environment") and node_path[-1] in index.in_any_env:
            yield Pin(index.in_any_env[node_path[-1]], node, node_path)


def _search(node: Node, owned: dict[str, Any], path: KeyPath, *, zipped: bool) -> Iterator[Pin]:
    """Walk `node` and the nested mapping of owned keys together, and yield a pin where both have a key."""
    if zipped:  # a list in a zip group holds one value for each variant
        for index, item in enumerate(node.items):
            yield from _search(item, owned, (*path, index), zipped=False)
    for key, child in node.entries.items():
        for branch in (owned.get(key), owned.get(EVERY_ROLE)):
            if isinstance(branch, dict):
                yield from _search(child, branch, (*path, key), zipped=zipped)
            elif branch is not None:
                is_among_pins = bool(path) and all(
                    isinstance(owned.get(other), Owned) for other in node.entries
                )
                yield Pin(branch, child, (*path, key), is_among_pins)
