"""A point of a plain project, and what its recipe says of the model, the image and the load."""

from __future__ import annotations

import json
from functools import lru_cache

from ...model.memo import cached_property
from ...model.point import Point
from ...model.recipe import Recipe
from ...model.topology.nodes import job_nodes
from ...model.tree import Node
from ...model.values import as_int, as_text, concurrency_items
from ..compose.layers import Composition
from ..job import Workload
from ..load.sweep import SWEEP, Expansion, SweepPoint
from .site import UserSettings


class PlainPoint(Point):
    """A job of a plain project. Its config key is its file's path without `.yaml`."""

    composition: Composition
    """Its recipe or variant, with the sweep and its placeholders as written."""
    origin: Expansion
    sweep: dict[str, Node]
    """Its value for each parameter of the sweep, if there is one."""
    tree: Node
    site: UserSettings

    def __init__(
        self,
        key: str,
        name: str,
        composition: Composition,
        origin: Expansion,
        swept: SweepPoint,
        site: UserSettings,
    ) -> None:
        vars(self).update(id=f"{key}/{name}", config_key=key)  # a point is frozen
        vars(self).update(
            composition=composition, origin=origin, sweep=swept.values, tree=swept.tree, site=site
        )

    @cached_property
    def sweep_texts(self) -> tuple[str, ...]:
        """Its values in the sweep's order, as a message shows them."""
        return tuple([as_text(value.plain) for value in self.origin.shown(self.sweep).values()])

    @cached_property
    def fields(self) -> Node:
        """What the matrix shows of a job. The recipe is not validated yet, so anything may be absent."""
        composition, tree = self.composition, self.site.with_defaults(self.tree)
        recipe, workload = Recipe(tree), workload_of(tree)
        at = composition.variant.block or composition.recipe.base
        nodes = tree.nearest("roles" if recipe.schema == 2 else "resources")
        model, image = self.site.names(tree)
        fields = {
            "name": tree.get("name"),
            "srt-recipe": at.giving(composition.reference),
            "image": image,
            "model": model,
            "precision": tree.get("model", "precision"),
            "isl": workload.isl,
            "osl": workload.osl,
            "node-count": nodes.giving(job_nodes(recipe)),
        }
        stated = {name: node for name, node in fields.items() if node and type(node.value) in (str, int)}
        stated["conc"] = tree.nearest("benchmark", "concurrencies").holding(workload.concurrencies)
        if self.sweep:
            stated[SWEEP] = composition.tree[SWEEP].giving(_as_json(self.origin.shown(self.sweep)))
        return at.holding(stated)


def _as_json(values: dict[str, Node]) -> object:
    """YAML has dates and infinity, which the manifest's JSON does not."""
    text = json.dumps({name: node.plain for name, node in values.items()}, default=str, skipkeys=True)
    return json.loads(text, parse_constant=str)


def workload_of(tree: Node) -> Workload:
    """The lengths and concurrencies of srt-slurm's own clients, or of a custom client's variables."""
    return _workload(tree.get("benchmark"))


@lru_cache(maxsize=64)  # the points of a sweep come one after another, and share the block
def _workload(benchmark: Node | None) -> Workload:
    if benchmark is None:
        return Workload(False, None, None, [])
    listed = _stated(benchmark, "concurrencies", "CONC_LIST", "CONC")
    if listed is None or listed.is_list or listed.is_map:
        items = listed.items if listed else []
    else:
        items = [listed.holding(as_int(text)) for text in concurrency_items(listed.value)]
    isl, osl = _stated(benchmark, "isl", "ISL"), _stated(benchmark, "osl", "OSL")
    return Workload(False, _integer(isl), _integer(osl), [node for node in map(_integer, items) if node])


def _stated(benchmark: Node, key: str, *variables: str) -> Node | None:
    nodes = [benchmark.get(key), *(benchmark.get("env", name) for name in variables)]
    return next((node for node in nodes if node and node.value is not None), None)


def _integer(node: Node | None) -> Node | None:
    value = as_int(node.value) if node else None
    if node is None or value is None:
        return None
    return node if value is node.value else node.holding(value)
