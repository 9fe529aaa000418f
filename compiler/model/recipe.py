"""One view of a recipe in either srt-slurm layout: its roles, engines, arguments and variables.

The view is also used before validation, so it reads anything malformed as absent.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from .blank import Blank
from .engine import Engine, engine_named
from .memo import cached_property
from .tree import KeyPath, Node
from .values import as_bool, as_int

ROLES = ("prefill", "decode", "agg")
LONG_NAMES = {"prefill": "prefill", "decode": "decode", "agg": "aggregated"}
"""What the older layout's `backend`, and `profiling`, call each role."""
_ROLE_COUNTS = {f"{name}_{count}": name for name in ROLES for count in ("nodes", "workers")}
"""The keys of `resources` that bring in a role, in the older layout."""
DEFAULT_ENGINE = "sglang"
DEFAULT_GPUS_PER_NODE = 4

Synonyms = Callable[["Role"], Callable[[str], Collection[str]]]
"""For a role, the full names of the flag that each key means to its engine."""


def schema_of(tree: Node) -> int:
    """2 for a recipe with a `schema` key, and 1 for the older layout without one."""
    return 2 if "schema" in tree.entries else 1


def is_passed(value: Any) -> bool:
    """srtctl writes nothing for false or null, so such a key never reaches the engine."""
    return value is not None and value is not False


def is_passed_node(node: Node) -> bool:
    """As `is_passed`, without reading a value that a sweep has left open."""
    return type(node) is Blank or is_passed(node.value)


@lru_cache(maxsize=256)  # recipes, and above all the points of a sweep, repeat each other's keys
def _with_synonyms(
    synonyms: Callable[[str], Collection[str]],
    keys: tuple[tuple[str, Any], ...],
    withheld: frozenset[Any],
    names: tuple[str, ...],
) -> dict[str, Any]:
    """Map each flag name to the key in `args` that sets it, adding the synonyms of `names`.

    `keys` pairs each written name with its key. `withheld` are the keys whose value is false or null: srtctl
    does not pass those, so they have no synonyms and never hide a key that is passed.
    """
    passed = {name: key for name, key in keys if key not in withheld}
    others = {other: passed[name] for name in names if name in passed for other in synonyms(name)}
    return dict(keys) | others | passed


@lru_cache(maxsize=256, typed=True)
def _keys_by_name(folds: bool, *keys: Any) -> dict[str, Any]:
    return {str(key).replace("_", "-") if folds else str(key): key for key in keys}


def _engine_at(node: Node | None) -> Engine:
    """The engine that a node names, as a word or as a mapping's `type`. Otherwise srtctl's default."""
    value = None
    if node:
        value = node.read("type") if node.is_map else node.value
    return engine_named(value if isinstance(value, str) else DEFAULT_ENGINE)


class Role:
    """The `prefill`, `decode` or `agg` workers of a recipe."""

    def __init__(self, recipe: Recipe, name: str) -> None:
        self.recipe = recipe
        self.name = name
        tree = recipe.tree
        self.paths: dict[str, KeyPath]
        """Where this layout keeps the role's `nodes`, `workers`, `gpus`, `args` and `env`."""
        self.engine_path: KeyPath
        if recipe.schema == 2:
            own = tree.get("roles", name, "engine")
            self.engine_path = ("roles", name, "engine") if own else recipe.engine_path
            self.paths = {key: ("roles", name, key) for key in ("nodes", "workers", "gpus", "args", "env")}
        else:
            self.engine_path = recipe.engine_path
            self.paths = {
                "nodes": ("resources", f"{name}_nodes"),
                "workers": ("resources", f"{name}_workers"),
                "gpus": ("resources", f"gpus_per_{name}"),
                "args": ("backend", f"{recipe.engine}_config", LONG_NAMES[name]),
                "env": ("backend", f"{LONG_NAMES[name]}_environment"),
            }
        self.engine_node = tree.get(*self.engine_path)
        self.engine = _engine_at(self.engine_node)
        self.args = tree.entries_at(*self.paths["args"])
        self.env = tree.entries_at(*self.paths["env"])
        nodes = tree.read(*self.paths["nodes"])
        self.nodes = as_int(nodes)
        """Nodes reserved; None where unset or `colocate`."""
        self.colocated = nodes == "colocate" or (name == "decode" and self.nodes == 0)
        self.workers = as_int(tree.read(*self.paths["workers"])) or 0
        self.stated_gpus = as_int(tree.read(*self.paths["gpus"]))
        self._settings: dict[str, Node | None] = {}
        self._sizes: dict[str, int] = {}

    def at(self, field: str) -> Node:
        """The line of one of `paths`, or of the nearest thing that is written."""
        return self.recipe.tree.nearest(*self.paths[field])

    @property
    def gpus(self) -> int:
        """GPUs that srt-slurm gives one worker. Engine arguments play no part."""
        if self.stated_gpus is not None:
            return self.stated_gpus
        if self.nodes and self.workers:
            return self.nodes * self.recipe.gpus_per_node // self.workers
        if self.colocated and self.name == "decode" and "prefill" in self.recipe.roles:
            return self.recipe.roles["prefill"].gpus
        return self.recipe.gpus_per_node

    @cached_property
    def container(self) -> Node | None:
        """The role's own image, if it names one."""
        node = self.recipe.tree.get("roles", self.name, "container")
        return node if node and node.value and isinstance(node.value, str) else None

    @cached_property
    def has_server(self) -> bool:
        """Whether the engine's own HTTP server runs, as it does beside a Dynamo sidecar."""
        recipe = self.recipe
        sidecar = recipe.is_on("dynamo", "sidecar") or recipe.tree.read("roles", self.name, "sidecar")
        return not recipe.has_dynamo_workers or bool(sidecar)

    def option(self, name: str, default: Any = None) -> Any:
        """One of the options beside the engine's `type`."""
        return self.recipe.tree.read(*self.engine_path, name, default=default)

    def flag_name(self, key: Any) -> str:
        """An argument's key as the engine receives it."""
        return str(key).replace("_", "-") if self.engine.passing.folds else str(key)

    @cached_property
    def keys(self) -> dict[str, Any]:
        """Map each name that the engine receives to its key in `args`. Of two spellings, a null one loses."""
        keys = _keys_by_name(self.engine.passing.folds, *self.args)
        if len(keys) == len(self.args):
            return keys
        first = {self.flag_name(key): key for key in reversed(self.args)}
        stated = {self.flag_name(key): key for key, node in self.args.items() if node.value is not None}
        return keys | first | stated

    def full_names(self, name: str) -> Collection[str]:
        """The full names of the flag that a name means to the engine. None are known without a flag table."""
        return self.recipe.synonyms(self)(name) if self.recipe.synonyms else ()

    @cached_property
    def spellings(self) -> dict[str, Any]:
        """As `keys`, with every other name of each passed flag mapped to that flag's key too."""
        return self._respelt(self.keys)

    @cached_property
    def _described_spellings(self) -> dict[str, Any]:
        """The part of `spellings` that compiling needs: the names in the engine's description.

        A flag table is slow to open, so this opens one only if some key may be an abbreviation.
        """
        abbreviated = self.keys.keys() & self.engine.abbreviations
        return self._respelt(sorted(abbreviated)) if abbreviated else self.keys

    def _respelt(self, names: Collection[str]) -> dict[str, Any]:
        if self.recipe.synonyms is None:
            return self.keys
        withheld = [
            key
            for key, node in self.args.items()  # a call of `is_passed_node` would cost more than its test
            if type(node) is not Blank and (node.value is None or node.value is False)
        ]
        keys = tuple(self.keys.items())
        return _with_synonyms(self.recipe.synonyms(self), keys, frozenset(withheld), tuple(names))

    def _key_behind(self, name: str) -> Any:
        is_described = name in self.engine.described_names
        return (self._described_spellings if is_described else self.spellings).get(name)

    def arg(self, *names: str) -> Node | None:
        """The first of these arguments that has a value, in any spelling that reaches the engine."""
        for name in names:
            key = self._key_behind(name) if name else None
            if key is not None and self.args[key].value is not None:
                return self.args[key]
        return None

    def arg_path(self, name: str) -> KeyPath:
        """Where an argument is written, or would be."""
        return (*self.paths["args"], self._key_behind(name) or name)

    def setting(self, name: str) -> Node | None:
        """The argument behind a size or switch of the engine's description, under any of its aliases."""
        if name not in self._settings:
            self._settings[name] = self.arg(*self.engine.settings.get(name, ()))
        return self._settings[name]

    def size(self, name: str) -> int:
        """A parallel size such as `tp`. 1 if the role does not state it."""
        if name not in self._sizes:
            node = self.setting(name)
            self._sizes[name] = (as_int(node.value) if node else None) or 1
        return self._sizes[name]

    def switch(self, name: str) -> bool:
        """Whether a switch such as `dp-attention` is on."""
        node = self.setting(name)
        return bool(node and as_bool(node.value))

    @property
    def dp_attention(self) -> bool:
        """Whether attention is data-parallel. Without a switch for it, that is whenever DP is above 1."""
        if "dp-attention" not in self.engine.settings:
            return self.size("dp") > 1
        return self.switch("dp-attention") or self.size("attention-dp") > 1


class Recipe:
    """A composed or bound recipe. A schema 2 recipe that omits `gpus_per_node` takes the cluster's.

    With `synonyms` it reads arguments as the engine does. Without, it reads their keys, as srtctl does.
    """

    def __init__(self, tree: Node, cluster_gpus: int | None = None, synonyms: Synonyms | None = None) -> None:
        self.tree = tree
        self.synonyms = synonyms
        self._cluster_gpus = cluster_gpus
        self.schema = schema_of(tree)
        """The recipe's schema version, 1 or 2. It is unrelated to a project's `Layout` of folders."""
        self.engine_path: KeyPath = ("engine",) if self.schema == 2 else ("backend",)
        self.engine_node = tree.get(*self.engine_path)
        self.engine = _engine_at(self.engine_node)
        """The shared engine. A role may have its own."""
        fallback = cluster_gpus if self.schema == 2 and cluster_gpus else DEFAULT_GPUS_PER_NODE
        self.gpus_per_node = as_int(tree.read("resources", "gpus_per_node")) or fallback

    def over(self, tree: Node) -> Recipe:
        """A view of another tree, with this view's node size and synonyms."""
        return Recipe(tree, self._cluster_gpus, self.synonyms)

    @cached_property
    def roles(self) -> dict[str, Role]:
        if self.schema == 2:
            present = [name for name in ROLES if name in self.tree.entries_at("roles")]
        else:
            resources = self.tree.entries_at("resources")
            stated = {key for key in _ROLE_COUNTS.keys() & resources if resources[key].value is not None}
            present = list(dict.fromkeys([name for key, name in _ROLE_COUNTS.items() if key in stated]))
        return {name: Role(self, name) for name in present}

    @cached_property
    def working(self) -> list[Role]:
        """The roles that have workers."""
        return [role for role in self.roles.values() if role.workers > 0]

    @property
    def shares_engine(self) -> bool:
        """Whether no role has an engine of its own."""
        return all(role.engine_path == self.engine_path for role in self.roles.values())

    def is_on(self, *path: Any, default: bool = False) -> bool:
        """Whether the boolean at `path` is true, as srtctl reads one. `default` is for absent or null."""
        return bool(as_bool(self.tree.read(*path, default=default)))

    @property
    def disaggregated(self) -> bool:
        if self.schema == 1:
            return any(role.name != "agg" and role.nodes is not None for role in self.roles.values())
        return "prefill" in self.roles or "decode" in self.roles

    @property
    def generator(self) -> Role | None:
        """The role that generates tokens."""
        return self.roles.get("decode") or self.roles.get("agg")

    @property
    def generating_engine(self) -> Engine:
        """The engine of the role that generates tokens, or the recipe's own if there is no such role."""
        return (self.generator or self).engine

    @cached_property
    def frontend(self) -> str:
        return str(self.tree.read("frontend", "type", default="dynamo"))

    @property
    def has_dynamo_workers(self) -> bool:
        """Whether Dynamo's workers read the arguments before the engine does."""
        return self.frontend == "dynamo"

    @property
    def client(self) -> str:
        return str(self.tree.read("benchmark", "type", default="manual"))

    @property
    def services(self) -> list[Node]:
        """The enabled services."""
        listed = self.tree.items_at("services")
        return [service for service in listed if as_bool(service.read("enabled", default=True))]

    @cached_property
    def dedicated(self) -> dict[str, Node]:
        """Which of `infra`, `frontend` and `client` ask for a node of their own, and the line that asks."""
        asking = {}
        for party, block, flag in (
            ("infra", "infra", "etcd_nats_dedicated_node"),
            ("frontend", "frontend", "dedicated_node"),
            ("client", "benchmark", "client_dedicated_node"),
        ):
            if as_bool(self.tree.read(block, flag)):
                asking[party] = self.tree.nearest(block, flag)
            elif self.tree.read(block, "placement", "node") == "dedicated":
                asking[party] = self.tree.nearest(block, "placement", "node")
        for service in self.services:
            if service.read("type") in ("etcd", "nats") and service.read("placement", "node") == "dedicated":
                asking["infra"] = service.nearest("placement", "node")
        return asking

    @property
    def service_nodes(self) -> int:
        return sum(as_int(service.read("nodes")) or 0 for service in self.services)

    @property
    def dedicated_nodes(self) -> int:
        shared = self.is_on("benchmark", "colocate_with_frontend", default=True)
        return min(len(self.dedicated), 1) if shared else len(self.dedicated)

    @property
    def extra_nodes(self) -> int:
        """Nodes beside the workers': those that services own, and the dedicated ones."""
        return self.service_nodes + self.dedicated_nodes

    @property
    def concurrencies(self) -> list[int | None]:
        """`benchmark.concurrencies`. srtctl takes a list or `4x8`, and an item that it refuses is None."""
        stated = self.tree.read("benchmark", "concurrencies", default=[])
        return [as_int(item) for item in (stated if isinstance(stated, list) else str(stated).split("x"))]
