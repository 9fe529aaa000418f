"""From the graph to a list of layers, and from the layers to one tree.

From the lowest up, a job's layers are: the lane's fragment (the one for its kind of point), the telemetry
fragment, the recipe's base, and the variant's block. Each of these "tops" lies over the fragments that it
names, and makes one "tier" with them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import reduce

from ...files.read.files import Reader
from ...files.read.layout import LANES, Layout
from ...files.read.parse import Document, Repeat
from ...model import limits
from ...model.diagnostics import Diagnostic, collecting, failure, fault, raise_errors, suggest
from ...model.memo import Memo, cached_property
from ...model.point import DCGM_TELEMETRY, NATIVE_TELEMETRY, RowPoint
from ...model.recipe import Recipe
from ...model.tree import Node, drop, merge, put
from ..graph import Graph, Vertex
from ..load.recipes import FRAGMENTS, RecipeFile, Variant, split_reference
from .conflicts import Layer, conflicts
from .evaluate import has_substitutions

NATIVE_CLIENTS = ("sa-bench", "sglang-bench")
"""srt-slurm's own fixed-sequence clients, which take lengths as keys and not as variables."""

_NAME = re.compile(r"(?!\.)[^/:\\\x00-\x1f]+(/(?!\.)[^/:\\\x00-\x1f]+)*")


@dataclass(eq=False, repr=False)
class Composition:
    """One variant with everything under it, before anything that depends on the point."""

    recipe: RecipeFile
    variant: Variant
    tops: list[Vertex]
    """What a point depends on directly: its lane and telemetry fragments, the recipe and the variant."""
    layers: list[Layer]
    fragments: list[Document]
    tree: Node
    conflicts: list[Diagnostic]

    @property
    def reference(self) -> str:
        return f"{self.recipe.file}:{self.variant.name}" if self.variant.name else self.recipe.file

    @cached_property
    def repeats(self) -> list[Repeat]:
        """The keys that its file or one of its fragments names twice."""
        return [repeat for document in (self.recipe.document, *self.fragments) for repeat in document.repeats]

    @cached_property
    def view(self) -> Recipe:
        return Recipe(self.tree)

    @cached_property
    def varies(self) -> bool:
        """Whether the tree holds an expression or a reference, and so differs from point to point."""
        return has_substitutions(repr(self.tree.plain))


class Composer:
    """Composes each variant once for each lane, however many points use it."""

    def __init__(self, reader: Reader, layout: Layout, graph: Graph) -> None:
        self._reader = reader
        self._layout = layout
        self._graph = graph
        self._fragments: dict[Vertex, Document] = {}
        self._linked: dict[Vertex, list[Diagnostic]] = {}
        self._named_by_file: Memo[str, tuple[list[Document], list[Diagnostic]]] = Memo()
        self._composed: Memo[tuple[object, str, str | None], Composition] = Memo()

    def compose(self, point: RowPoint | None, recipe: RecipeFile, variant: Variant) -> Composition:
        """Merge a variant with all that lies under it. Without a row, that is only what the recipe names."""
        row_fragments = None
        if point:
            row_fragments = (LANES[point.kind], point.telemetry.value if point.telemetry else None)
        key = (row_fragments, recipe.file, variant.name)
        return self._composed.get(key, lambda: self._compose(point, recipe, variant))

    def named_fragments(self, recipe: RecipeFile) -> tuple[list[Document], list[Diagnostic]]:
        """The fragments under any block of a file, selected or not, and the faults in naming them."""

        def find() -> tuple[list[Document], list[Diagnostic]]:
            own = self._own_blocks(recipe, Variant(None))
            for name, block in recipe.blocks.items():
                if block.get(FRAGMENTS):
                    own |= self._own_blocks(recipe, Variant(name, block))
            reached, faults = self._link(list(own), recipe, own)
            return [self._fragments[vertex] for vertex in sorted(reached) if vertex not in own], faults

        return self._named_by_file.get(recipe.file, find)

    def possible_inputs(self, point: RowPoint) -> list[Vertex]:
        """What a point that failed to compile may depend on: its recipe file, and all that is under it."""
        file = split_reference(point.reference.value)[0]
        shared = [LANES[point.kind]]
        if point.power:
            shared.append(DCGM_TELEMETRY)
        if point.edition.power_by_default:
            shared += [DCGM_TELEMETRY, NATIVE_TELEMETRY]
        return [
            *(Vertex("fragment", self._layout.fragment(name)) for name in shared),
            Vertex("recipe", file),
            *(vertex for vertex in self._linked if vertex.kind == "variant" and vertex.file == file),
        ]

    def _compose(self, point: RowPoint | None, recipe: RecipeFile, variant: Variant) -> Composition:
        own = self._own_blocks(recipe, variant)
        tops = [*self._shared(point), *own] if point else list(own)
        _, faults = self._link(tops, recipe, own)
        raise_errors(faults)

        blocks = {vertex: drop(block, [FRAGMENTS]) for vertex, block in own.items()}
        tiers = [
            [
                Layer(vertex, blocks.get(vertex) or drop(self._fragments[vertex].root, [FRAGMENTS]))
                for vertex in tier
            ]
            for tier in self._graph.tiers(tops)
        ]
        if point:
            tiers[0] = self._lowest_tier(point, tops, tiers)

        layers = [layer for tier in tiers for layer in tier]
        fragments = [self._fragments[layer.vertex] for layer in layers if layer.vertex.kind == "fragment"]
        tree = fold([layer.tree for layer in layers], recipe, variant, keep_nulls=point is None)
        return Composition(recipe, variant, tops, layers, fragments, tree, conflicts(tiers, self._graph))

    def _lane(self, point: RowPoint) -> Vertex:
        return Vertex("fragment", self._layout.fragment(LANES[point.kind]))

    def _lowest_tier(self, point: RowPoint, tops: list[Vertex], tiers: list[list[Layer]]) -> list[Layer]:
        """The lowest tier, without the lane's benchmark client if the recipe uses one of srt-slurm's own.

        Raises if there is no lane fragment and no other layer names a client.
        """
        lane = self._lane(point)
        above_lane = [layer for tier in (tiers[1:] if lane in tops else tiers) for layer in tier]
        clients = [client for layer in above_lane if (client := layer.tree.read("benchmark", "type"))]
        if lane not in tops and not clients:
            fix = "create it with the benchmark client; infx init writes an example"
            message = f"the shared fragment {lane.name} does not exist"
            raise failure("fragment", message, point.reference, fix=fix)
        if lane in tops and clients and clients[-1] in NATIVE_CLIENTS and not point.agentic:
            return [Layer(layer.vertex, drop(layer.tree, ["benchmark"])) for layer in tiers[0]]
        return tiers[0]

    def _own_blocks(self, recipe: RecipeFile, variant: Variant) -> dict[Vertex, Node]:
        blocks = {Vertex("recipe", recipe.file): recipe.base}
        if variant.block:
            blocks[Vertex("variant", f"{recipe.file}:{variant.name}")] = variant.block
        return blocks

    def _shared(self, point: RowPoint) -> list[Vertex]:
        """The fragments that the row brings: its lane's, and telemetry."""
        lane = self._lane(point)
        shared = [lane] if self._load(lane, point.reference) else []
        if name := point.telemetry:
            telemetry = Vertex("fragment", self._layout.fragment(name.value))
            if not self._load(telemetry, name):
                cause = "power: true" if point.power else f"edition {point.edition.number}"
                message = f"{cause} needs the shared fragment {telemetry.name}, which does not exist"
                native_fix = "create it with: telemetry: {enabled: true, storage_subdir: power}"
                fix = "infx init writes an example" if name.value == DCGM_TELEMETRY else native_fix
                raise failure("fragment", message, name, fix=fix)
            shared.append(telemetry)
        return shared

    def _load(self, vertex: Vertex, named_by: Node) -> bool:
        if document := self._reader.mapping(vertex.name, "fragment", named_by):
            self._fragments[vertex] = document
        return document is not None

    def _link(
        self, tops: list[Vertex], recipe: RecipeFile, own: dict[Vertex, Node]
    ) -> tuple[set[Vertex], list[Diagnostic]]:
        """Add to the graph every fragment that `tops` name, however indirectly.

        Returns the vertices reached, `tops` included, and the faults in naming them.
        """
        faults: list[Diagnostic] = []
        seen, waiting = set(tops), list(tops)
        while waiting:
            vertex = waiting.pop()
            if vertex not in self._linked:
                holders = [own.get(vertex) or self._fragments[vertex].root]
                if vertex.kind == "recipe" and recipe.is_bundle:
                    holders.append(recipe.root)
                self._graph.link(vertex, [Vertex("recipe", recipe.file)] if vertex.kind == "variant" else [])
                self._linked[vertex] = self._link_names(vertex, holders)
            faults += self._linked[vertex]
            new = [lower for lower in self._graph.dependencies(vertex) if lower not in seen]
            waiting += new
            seen.update(new)
            if len(seen) - len(tops) > limits.FRAGMENTS:
                message = f"a recipe reaches more than {limits.FRAGMENTS} shared fragments"
                return seen, [fault("limit", message, self._graph.named_by(vertex, new[-1]))]
        return seen, faults

    def _link_names(self, vertex: Vertex, holders: list[Node]) -> list[Diagnostic]:
        """Link `vertex` to each name in the `fragments` lists of `holders`, and return the faults."""
        faults: list[Diagnostic] = []
        for listed in filter(None, (holder.get(FRAGMENTS) for holder in holders)):
            with collecting(faults):
                if not listed.is_list:
                    fix = "write fragments: [name, ...]"
                    raise failure("fragment", "fragments must be a list of names", listed, fix=fix)
            for name in listed.items:
                with collecting(faults):
                    self._graph.link(vertex, [self._named(vertex, name)], name)
        return faults

    def _named(self, upper: Vertex, name: Node) -> Vertex:
        """Load the fragment that one item of a `fragments` list names, and return its vertex."""
        folder = self._layout.fragments
        if type(name.value) is not str or not _NAME.fullmatch(name.value):
            message = f"a fragment's name is its path under {folder}/, without .. or a leading / or dot"
            raise failure("fragment", message, name)
        stem = name.value.removesuffix(".yaml")
        if stem == DCGM_TELEMETRY:
            raise failure(
                "fragment", f"only a row brings in {DCGM_TELEMETRY}", name, fix="set power: true on the row"
            )
        vertex = Vertex("fragment", self._layout.fragment(stem))
        self._graph.mention(upper, vertex)
        if not self._load(vertex, name):
            paths = self._reader.files.names(folder, recursive=True)
            names = [path.removeprefix(f"{folder}/").removesuffix(".yaml") for path in paths]
            message = f"the shared fragment {vertex.name} does not exist"
            raise failure("fragment", message, name, fix=suggest(stem, names))
        return vertex


def fold(trees: list[Node], recipe: RecipeFile, variant: Variant, *, keep_nulls: bool = False) -> Node:
    """Merge the layers of one variant, given lowest first. If the variant has a block, that is the last.

    InferenceX strips every null from a zip variant. `keep_nulls` gives srtctl's reading, which does not.
    """
    override = trees[-1] if variant.block else None
    tree = reduce(merge, trees[:-1] if override else trees)
    if override:
        name = f"{tree.read('name', default='unnamed')}_{variant.suffix}"
        if not override.get("name"):
            tree = put(tree, ["name"], (tree.get("name") or override).giving(name, override.layer))
        tree = merge(tree, override, null_deletes=True)
    if variant.is_zip and not keep_nulls:
        tree = _without_nulls(tree)
    if (schema := recipe.root.get("schema")) and not tree.get("schema"):
        tree = put(tree, ["schema"], schema)
    return tree


def _without_nulls(node: Node) -> Node:
    """InferenceX's reading of a zip variant: no null survives in any mapping outside a list."""
    if not node.is_map:
        return node
    return node.holding(
        {key: _without_nulls(child) for key, child in node.entries.items() if child.value is not None}
    )
